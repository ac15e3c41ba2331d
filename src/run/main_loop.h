#pragma once

#include "run/checkpointing.h"

/* Steps this rank's logical process until the run ends, and shows progress. `transport` is NULL on a single rank,
 * and `checkpointing` may be NULL. Returns the seconds spent in steps that found something to do. */
double simulate(const struct invocation *invocation, struct lp *lp, const struct transport *transport,
                struct checkpointing *checkpointing);
