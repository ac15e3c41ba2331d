#include "kernel/throttle.h"

enum {
    FIRST_WINDOW = 256,
    WIDEST_WINDOW = 1 << 15,
    /* Work behind the frontier adds no risk, but one far record pins all the log that follows it. */
    CATCH_UP_FACTOR = 64,
    WIDEST_BYTE_WINDOW = 32 << 20,
    LEAST_SAMPLE = 64,
};

void throttle_init(struct throttle *throttle, const struct chains *chains, size_t memory_budget) {
    const uint64_t byte_window = MIN(memory_budget / 8, WIDEST_BYTE_WINDOW);
    *throttle = (struct throttle){
        .chains = chains, .window = FIRST_WINDOW, .byte_window = byte_window, .widest_byte_window = byte_window};
}

void throttle_free(struct throttle *throttle) {
    free(throttle->segments.items);
}

static uint64_t remainder_of(uint64_t limit, uint64_t used) {
    return limit - MIN(limit, used);
}

uint64_t throttle_allowance(struct throttle *throttle, bool advancing) {
    const struct effort *settled = &throttle->settled.effort;
    const uint64_t any =
        remainder_of(throttle->window * CATCH_UP_FACTOR, throttle->effort.speculated - settled->speculated);
    const uint64_t allowance =
        advancing ? MIN(any, remainder_of(throttle->window, throttle->effort.advanced - settled->advanced)) : any;
    throttle->window_was_full |= allowance == 0;
    return allowance;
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

/* The window must last until GVT catches up, and a round takes a step for each doubling of the ranks. */
static uint64_t widest_window(uint32_t ranks) {
    const uint64_t doublings = 31 - (uint64_t)__builtin_clz(ranks);
    return WIDEST_WINDOW * MAX(doublings / 2, 1);
}

/* A round of GVT lasts about as long as this many transitions for each of its stages. A narrow window loses about that
 * share of its time to waiting, so as much waste is no worse. */
static double tolerable_waste(uint64_t window, uint32_t ranks) {
    const double round = 48.0 * (32 - __builtin_clz(ranks - 1));
    return MIN(MAX(round / (round + (double)window), 0.01), 0.9);
}

void throttle_tune(struct throttle *throttle, uint64_t transitions, uint64_t undone, uint32_t ranks, bool pressure) {
    throttle->byte_window =
        pressure ? throttle->byte_window / 4 : MIN(throttle->byte_window * 2 + 1024, throttle->widest_byte_window);
    const uint64_t sample = transitions - throttle->tuned_transitions;
    if (sample < MAX(throttle->window, LEAST_SAMPLE) * ranks)
        return;
    const double waste = (double)(undone - throttle->tuned_undone) / (double)sample;
    const uint64_t window = throttle->window;
    /* The window may close: a wrong message can circle a loop for ever, its anti-message just behind. */
    if (waste > tolerable_waste(window, ranks))
        throttle->window = waste > 0.95 ? window / 2 : window * 7 / 8;
    else if (waste < tolerable_waste(window, ranks) / 2 && throttle->window_was_full)
        throttle->window = MIN(window + 1 + window / (waste < 0.001 ? 1 : 4), widest_window(ranks));
    throttle->window_was_full = false;
    throttle->tuned_transitions = transitions;
    throttle->tuned_undone = undone;
}
