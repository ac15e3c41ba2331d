/* Combines all ranks' votes by recursive doubling, without blocking. Votes travel in the batches of events, which
 * spares a collective's own messages and polls. */
#pragma once

#include "gvt/vote.h"

struct ballot {
    struct vote vote;
    uint32_t box; /* twice the stage, plus the round's parity: a partner can be one round ahead */
};

typedef void post_ballot(void *argument, uint32_t to, const struct ballot *ballot);

enum { MOST_STAGES = 34 };

struct reduction {
    uint32_t rank, ranks;
    post_ballot *post;
    void *argument;
    bool running;
    uint32_t parity, stage;
    struct vote total;
    bool filled[2 * MOST_STAGES];
    struct vote boxes[2 * MOST_STAGES];
};

void reduction_start(struct reduction *reduction, const struct vote *vote);
void reduction_receive(struct reduction *reduction, const struct ballot *ballot);
/* True once for each round, when `total` is ready. */
bool reduction_advance(struct reduction *reduction);
