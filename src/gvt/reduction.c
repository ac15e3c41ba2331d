#include "gvt/reduction.h"

/* Ranks past the greatest power of two hand their vote to a proxy in stage 0, and get the total back from it. */
static uint32_t core_ranks(const struct reduction *reduction) {
    return UINT32_C(1) << (31 - __builtin_clz(reduction->ranks));
}

static uint32_t box_of(const struct reduction *reduction, uint32_t stage) {
    return 2 * stage + reduction->parity;
}

static void post(const struct reduction *reduction, uint32_t to, uint32_t stage) {
    const struct ballot ballot = {reduction->total, box_of(reduction, stage)};
    reduction->post(reduction->argument, to, &ballot);
}

void reduction_start(struct reduction *reduction, const struct vote *vote) {
    reduction->running = true;
    reduction->parity ^= 1;
    reduction->stage = 0;
    reduction->total = *vote;
    if (reduction->rank >= core_ranks(reduction))
        post(reduction, reduction->rank - core_ranks(reduction), 0);
}

void reduction_receive(struct reduction *reduction, const struct ballot *ballot) {
    reduction->boxes[ballot->box] = ballot->vote;
    reduction->filled[ballot->box] = true;
}

bool reduction_advance(struct reduction *reduction) {
    const uint32_t core = core_ranks(reduction);
    const uint32_t twin = reduction->rank ^ core;
    while (reduction->running) {
        const uint32_t box = box_of(reduction, reduction->stage);
        if (reduction->stage > 0 || twin < reduction->ranks) {
            if (!reduction->filled[box])
                return false;
            reduction->filled[box] = false;
            if (reduction->rank < core)
                vote_combine(&reduction->total, &reduction->boxes[box]);
            else
                reduction->total = reduction->boxes[box];
        }
        const uint32_t distance = UINT32_C(1) << reduction->stage++;
        if (reduction->rank < core && distance < core) {
            post(reduction, reduction->rank ^ distance, reduction->stage);
            continue;
        }
        if (reduction->rank < core && twin < reduction->ranks)
            post(reduction, twin, 0);
        reduction->running = false;
        return true;
    }
    return false;
}
