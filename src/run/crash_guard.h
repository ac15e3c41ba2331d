/* Turns a crash in a model's function into a message that names the atomic, and ends the process with status 1. */
#pragma once

#include "runtime/context.h"

struct crash_guard;

/* Guards do not nest. */
struct crash_guard *crash_guard_new(const char *program);
/* The context in which model functions run from now on. The guard may be NULL. */
void crash_guard_watch(struct crash_guard *guard, const wd_context *ctx);
void crash_guard_free(struct crash_guard *guard);
