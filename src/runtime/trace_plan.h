/* Which rows a trace holds, and in what form. Zero is all outputs and transitions, as CSV. */
#pragma once

#include "runtime/place_set.h"

/* The first four are in the order of enum transition_kind. */
enum row_kind { ROW_INIT, ROW_INTERNAL, ROW_EXTERNAL, ROW_CONFLUENT, ROW_OUTPUT, ROW_KINDS };

struct trace_plan {
    bool is_vcd;
    unsigned unusual_kinds; /* a bit for each kind of row that is held though it usually is not, or the reverse */
    wd_time from, before;   /* a `before` of 0 sets no end */
    uint64_t *chosen;       /* a set of places; NULL for all */
};

/* A bit for each kind of row. */
static inline unsigned trace_plan_usual_kinds(const struct trace_plan *plan) {
    const unsigned all = (1U << ROW_KINDS) - 1;
    return plan->is_vcd ? all : all & ~(1U << ROW_INIT);
}

static inline bool trace_plan_has_kind(const struct trace_plan *plan, enum row_kind kind) {
    return (trace_plan_usual_kinds(plan) ^ plan->unusual_kinds) >> kind & 1;
}

/* A bit for each kind of row that is held at all times and for all atomics. */
static inline unsigned trace_plan_unlimited_kinds(const struct trace_plan *plan) {
    return plan->from > 0 || plan->before != 0 || plan->chosen ? 0 : trace_plan_usual_kinds(plan) ^ plan->unusual_kinds;
}

static inline bool trace_plan_has_place(const struct trace_plan *plan, uint32_t place) {
    return !plan->chosen || place_set_has(plan->chosen, place);
}

static inline bool trace_plan_has(const struct trace_plan *plan, enum row_kind kind, uint32_t place, wd_time tick) {
    return trace_plan_has_kind(plan, kind) && tick >= plan->from && (plan->before == 0 || tick < plan->before) &&
           trace_plan_has_place(plan, place);
}
