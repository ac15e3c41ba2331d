/* Catches a model's function that crashes or runs on and on.
 *
 * A speculative transition may have seen inputs that the sequential run never gives it, so it is postponed: the kernel
 * undoes it, and runs it again when it is no longer speculative. A crash in any other is a failure, as if by wd_fail.
 * Where the function cannot safely be left, the guard names it and ends the process with status 1.
 *
 * The guard takes the process's fatal signals, and SIGVTALRM with its timer, so a host program gets none. */
#pragma once

#include "runtime/context.h"

struct crash_guard;

/* Guards do not nest. One watches the thread that made it. */
struct crash_guard *crash_guard_new(const char *program);
/* The context in which model functions run from now on, or NULL. The guard may be NULL too. */
void crash_guard_watch(struct crash_guard *guard, wd_context *ctx);
/* From this time on, by clock_seconds, a function that runs on and on fails, if it is not speculative. */
void crash_guard_set_deadline(struct crash_guard *guard, double deadline);
void crash_guard_free(struct crash_guard *guard);
