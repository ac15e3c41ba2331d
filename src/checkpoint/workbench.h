/* Runs a model's functions on copies of atomics, apart from any engine, so that nothing of it reaches the run. */
#pragma once

#include "runtime/crash_guard.h"
#include "runtime/snapshot_record.h"

struct workbench {
    wd_context context; /* first, so that its hooks can find the rest */
    struct crash_guard *guard;
    bytes outputs;    /* message records whose tick is the delay */
    bytes failure;    /* what wd_fail said */
    uint64_t effects; /* a hash of the rows and results so far */
    VECTOR(struct atomic *) copies;
};

void workbench_init(struct workbench *bench, const struct model *model, struct crash_guard *guard);
void workbench_free(struct workbench *bench);

/* An atomic with the identity of `original`, this behaviour and a zeroed state. It lasts until workbench_clear. */
struct atomic *workbench_copy(struct workbench *bench, const struct atomic *original,
                              const struct behaviour *behaviour);
void workbench_clear(struct workbench *bench);

/* Calls `action`, which may run a model's functions. False, with the `failure`, if one of those fails. */
bool workbench_attempt(struct workbench *bench, void (*action)(struct workbench *bench, void *argument),
                       void *argument);
/* Runs an atomic's report function, as if the run ended at this time. It need not be a copy. */
bool workbench_report(struct workbench *bench, struct atomic *atomic, wd_time now);

/* Mixes in what an effect shows to the user, leaving out any bytes that may be a struct's padding. */
uint64_t hash_effect(uint64_t hash, const struct model *model, const struct effect *effect);
