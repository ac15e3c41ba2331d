/* Moves atomics while a run goes on, and sends ranks to sleep or wakes them. The first rank watches the pace and
 * decides. docs/partitioning.md describes it for users. */
#pragma once

#include "partition/advisor.h"
#include "run/placement.h"

struct run;

struct rebalancing {
    bool is_on;
    bool is_short_of_memory, cannot_spread; /* of this rank, while others sleep */
    uint64_t graph_size;                    /* the atomics and the paths of couplings */

    /* On the first rank. */
    struct advisor advisor;
    struct placed placed;
    struct partition present, former; /* where the atomics are, and where they were before the trial */
    uint32_t known_replacements;
    double next_look;
};

/* Takes over what `placed` holds, but for its ownership. */
void rebalancing_init(struct rebalancing *rebalancing, struct placed placed);
/* Collective, once the run has its logical process. */
void rebalancing_begin(struct run *run);
void rebalancing_free(struct rebalancing *rebalancing);
/* After each step, on every rank: whether the run should pause for a review. */
bool rebalancing_wants_review(struct run *run, double now);
/* Collective, at rest, after some rank has wanted it. It may move atomics. */
void rebalancing_review(struct run *run);
