/* Which rows a trace holds, and in what form. Zero is all of them, as CSV. */
#pragma once

#include "model/model.h"

struct trace_plan {
    bool is_vcd;
    wd_time from, before; /* a `before` of 0 sets no end */
    uint64_t *chosen;     /* a bit for each place; NULL for all */
};

static inline bool trace_plan_has_place(const struct trace_plan *plan, uint32_t place) {
    return !plan->chosen || (plan->chosen[place / 64] >> place % 64 & 1);
}

static inline bool trace_plan_has(const struct trace_plan *plan, uint32_t place, wd_time tick) {
    return tick >= plan->from && (plan->before == 0 || tick < plan->before) && trace_plan_has_place(plan, place);
}

/* Adds the atomics at or below the paths that match. Returns whether there are any. */
bool trace_plan_choose(struct trace_plan *plan, const struct model *model, const char *pattern, size_t length);
