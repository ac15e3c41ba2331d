/* What a rank contributes to a round of GVT, and what the round returns to all. */
#pragma once

#include "time/stamp.h"

enum { VOTE_RUNS = 12 };

/* Why a rank cannot get past a stamp. Among equal stamps, the first of these prevails. */
enum obstacle { OBSTACLE_ERROR, OBSTACLE_STOP, OBSTACLE_EVENT };

enum vote_flags {
    VOTE_ACTIVE = 1,   /* messages may be in flight */
    VOTE_PRESSURE = 2, /* a rank is over its memory budget */
    VOTE_ABORT = 4,
    VOTE_PAUSE = 8,
};

struct vote {
    /* A stamp of fixed size. Its chain is `shared` entries of the previous GVT's and then the runs, so that GVT gets
     * along a chain of any length in several rounds. */
    wd_time tick;
    uint64_t shared, serial;
    struct chain_run runs[VOTE_RUNS];
    uint32_t sender; /* of a delayed message; UINT32_MAX for a firing */
    uint8_t truncated, obstacle, flags;

    wd_time horizon;
    wd_time unsaved_until; /* some work before this cannot be undone */
    int64_t in_flight;
    uint64_t transitions, undone;
};

void vote_set_stamp(struct vote *vote, struct chains *chains, const struct stamp *gvt, struct stamp stamp);
/* A lower bound on the stamp that was set, and exact unless the vote is truncated. */
struct stamp vote_stamp(const struct vote *vote, struct chains *chains, const struct stamp *gvt);
void vote_combine(struct vote *total, const struct vote *other);
