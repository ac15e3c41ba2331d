/* Turns what was asked of a trace into a plan for one model. */
#pragma once

#include "run/config.h"
#include "runtime/trace_plan.h"

/* False after a problem, which all ranks find alike. */
bool tracing_plan(struct job *job, const struct trace_config *trace, struct trace_plan *plan);
