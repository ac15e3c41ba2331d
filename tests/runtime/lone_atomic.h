/* A context inside a transition of one atomic, with no engine around it. */
#pragma once

#include "runtime/context.h"

struct lone_atomic {
    wd_context context; /* first */
    struct undo_log log;
    struct model *model;
    struct atomic *atomic;
    bytes error;
};

struct lone_atomic *lone_atomic_new(void);
void lone_atomic_free(struct lone_atomic *lone);
/* Undoes every change to containers' items since the log ended at `position`. */
void lone_atomic_undo(struct lone_atomic *lone, uint64_t position);
