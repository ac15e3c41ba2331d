/* Deals atomics to ranks by sampled load, without a graph.
 *
 * It lines the atomics up, part after part of a plan: a partition that keeps neighbours together. Any piece of that
 * line is then compact as well. It tries a few ways to cut the line into pieces, and keeps the one that the samples
 * favour. */
#pragma once

#include "kernel/lp.h"
#include "model/model.h"
#include "runtime/ownership.h"

struct partition {
    range_list ranges;
    uint32_t ranks;
};

struct dealing {
    const struct model *model;
    const struct partition *plan;
    const struct load_sample *samples; /* in any order */
    size_t sample_count;
    double transition_seconds; /* on average */
};

/* For at most so many ranks. Select groups stay whole. If `rival` is not NULL and the result would not be clearly
 * better, the result has no ranks. */
struct partition deal_by_load(struct dealing dealing, uint32_t ranks, const struct ownership *rival);
/* Takes over the ranges, and numbers their ranks anew, so that no rank is left without atomics. */
struct partition partition_without_gaps(range_list ranges, uint32_t ranks);
struct partition partition_copy(const struct partition *partition);
