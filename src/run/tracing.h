/* Turns what was asked of a trace into a plan for one model. */
#pragma once

#include "run/config.h"
#include "runtime/trace_plan.h"

/* False after a problem, which all ranks find alike. */
bool tracing_plan(struct job *job, const struct trace_config *trace, struct trace_plan *plan);
/* Makes a set of places from an option's patterns between commas, unless those are NULL. False likewise. */
bool read_paths(struct job *job, const char *option, const char *paths, uint64_t **set);
/* Reads an option's decimal, unless that is NULL. False likewise. */
bool read_time(struct job *job, const char *option, const char *text, wd_time *ticks);
