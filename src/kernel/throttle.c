#include "kernel/throttle.h"

enum {
    /* Work behind the frontier adds little risk, so each round allows this many windows of it. */
    CATCH_UP_FACTOR = 64,
    /* A segment leaves the window only when GVT has passed all of it. Were it the whole window, only the rank at GVT
     * could ever go on. */
    SEGMENTS_IN_A_WINDOW = 16,
    /* A retreat is cheap beside so much more work behind the frontier than past it. */
    STALE_FACTOR = 8,
    /* A rank may have to run a whole instant ahead, in which each of its atomics can have several records. */
    LEAST_WIDEST_BYTE_WINDOW = 48 << 20,
    BYTE_WINDOW_FOR_A_BYTE_OF_STATE = 12,
    BYTE_WINDOWS_IN_THE_BUDGET = 8,
    /* Memory pressure closes the byte window quickly, and it opens again more slowly. */
    PRESSURE_DIVISOR = 4,
    LEAST_BYTE_GROWTH = 1024,
};

void throttle_init(struct throttle *throttle, const struct chains *chains, size_t population_bytes,
                   size_t memory_budget) {
    const uint64_t wanted = MAX(LEAST_WIDEST_BYTE_WINDOW, BYTE_WINDOW_FOR_A_BYTE_OF_STATE * population_bytes);
    const uint64_t widest = MIN(memory_budget / BYTE_WINDOWS_IN_THE_BUDGET, wanted);
    *throttle = (struct throttle){.chains = chains, .byte_window = widest, .widest_byte_window = widest};
}

void throttle_begin(struct throttle *throttle, uint64_t bytes_spent) {
    throttle->committed_bytes = bytes_spent;
}

void throttle_free(struct throttle *throttle) {
    free(throttle->segments.items);
}

static uint64_t remainder_of(uint64_t limit, uint64_t used) {
    return limit - MIN(limit, used);
}

static uint64_t caught_up(const struct throttle *throttle) {
    return throttle->effort.speculated - throttle->effort.advanced;
}

uint64_t throttle_allowance(const struct throttle *throttle, uint64_t window, bool is_advancing) {
    if (!is_advancing)
        return remainder_of(window * CATCH_UP_FACTOR, caught_up(throttle) - throttle->caught_up_before_round);
    const uint64_t left = remainder_of(window, throttle->effort.advanced - throttle->settled.effort.advanced);
    return MIN(left, window / SEGMENTS_IN_A_WINDOW + 1);
}

bool throttle_is_stale(const struct throttle *throttle, uint64_t least) {
    const struct effort *settled = &throttle->settled.effort;
    const uint64_t advanced = throttle->effort.advanced - settled->advanced;
    const uint64_t behind = throttle->effort.speculated - settled->speculated - advanced;
    return behind > least + STALE_FACTOR * advanced;
}

void throttle_note_slice(struct throttle *throttle, uint64_t speculated, bool was_advancing, uint64_t bytes_spent,
                         struct stamp end) {
    throttle->effort.speculated += speculated;
    if (was_advancing)
        throttle->effort.advanced += speculated;
    throttle->effort.bytes = bytes_spent;
    throttle->frontier = stamp_max(throttle->chains, throttle->frontier, end);
}

void throttle_mark(struct throttle *throttle, uint64_t log_end) {
    if (throttle->segments.count == throttle->first_unsettled ||
        stamp_before(throttle->chains, &VECTOR_LAST(throttle->segments).end, &throttle->frontier))
        VECTOR_PUSH(throttle->segments).end = throttle->frontier;
    VECTOR_LAST(throttle->segments).log_end = log_end;
    VECTOR_LAST(throttle->segments).effort = throttle->effort;
}

static bool lies_before(const struct throttle *throttle, size_t segment, const struct stamp *bound) {
    return segment < throttle->segments.count &&
           !stamp_before(throttle->chains, bound, &throttle->segments.items[segment].end);
}

void throttle_commit(struct throttle *throttle, const struct stamp *gvt, const struct stamp *safe) {
    struct segment *segments = throttle->segments.items;
    throttle->caught_up_before_round = caught_up(throttle);
    while (lies_before(throttle, throttle->first_unsettled, safe))
        throttle->settled = segments[throttle->first_unsettled++];
    while (lies_before(throttle, throttle->first_uncommitted, gvt))
        throttle->committed_bytes = segments[throttle->first_uncommitted++].effort.bytes;
    throttle->frontier = stamp_max(throttle->chains, throttle->frontier, *gvt);
    const size_t dropped = throttle->first_uncommitted;
    if (2 * dropped <= throttle->segments.count)
        return;
    throttle->first_unsettled -= dropped;
    throttle->first_uncommitted = 0;
    VECTOR_DROP_FIRST(throttle->segments, dropped);
}

void throttle_restart(struct throttle *throttle, struct stamp frontier, uint64_t log_end) {
    throttle->segments.count = throttle->first_uncommitted = throttle->first_unsettled = 0;
    throttle->settled.effort = throttle->effort;
    throttle->committed_bytes = throttle->effort.bytes;
    throttle->frontier = frontier;
    throttle_mark(throttle, log_end);
}

void throttle_follow_pressure(struct throttle *throttle, bool is_any_rank_over_budget) {
    if (is_any_rank_over_budget)
        throttle->byte_window /= PRESSURE_DIVISOR;
    else
        throttle->byte_window = MIN(2 * throttle->byte_window + LEAST_BYTE_GROWTH, throttle->widest_byte_window);
}
