#pragma once

#include "cli/checkpointing.h"

/* Steps this rank's logical process until the run ends, and shows progress. `transport` is NULL on a single rank,
 * and `checkpointing` may be NULL. */
void simulate(const struct invocation *invocation, struct lp *lp, const struct transport *transport,
              struct checkpointing *checkpointing);
