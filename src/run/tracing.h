/* Turns --trace and the options that limit it into a plan. */
#pragma once

#include "cli/command.h"
#include "runtime/trace_plan.h"

struct tracing {
    const char *file, *paths, *from, *until, *format; /* the options */
    struct trace_plan plan;
};

/* False after a problem, which all ranks find alike. */
bool tracing_plan(struct tracing *tracing, struct invocation *invocation);
