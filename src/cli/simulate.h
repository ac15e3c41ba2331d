#pragma once

#include "cli/command.h"
#include "kernel/lp.h"

/* Steps this rank's logical process until the run ends, and shows progress. `transport` is NULL on a single rank. */
void simulate(const struct invocation *invocation, struct lp *lp, const struct transport *transport);
