/* What a rank contributes to a round of GVT. The round combines all ranks' votes, and gives each the same total. */
#pragma once

#include "time/stamp.h"

enum { VOTE_RUNS = 12 };

/* Why a rank cannot get past a stamp. Among equal stamps, the first of these prevails. */
enum obstacle { OBSTACLE_ERROR, OBSTACLE_STOP, OBSTACLE_EVENT };

/* The total has a flag if any vote has it. */
enum vote_flags {
    VOTE_PRESSURE = 1, /* a rank is over its memory budget */
    VOTE_ABORT = 2,    /* a rank cannot go on, for a reason other than the model's */
    VOTE_PAUSE = 4,
    /* These are for interiors, whose atomics are not saved. */
    VOTE_INTERIOR = 8,       /* a rank has one */
    VOTE_NO_INTERIORS = 16,  /* no rank can have one, for now */
    VOTE_DEEP_ROLLBACK = 32, /* a rollback has come near one */
    VOTE_BREACH = 64,        /* a rollback has reached one */
    VOTE_SNAPSHOT = 128,     /* a new snapshot to fall back to is due */
    VOTE_REPEATING = 256,    /* the run has fallen back, and some effects that it has committed still lie ahead */
    VOTE_REVIEW = 512,       /* there are none, and each rank is to see whether it could have one now */
};

/* The part of a vote that is added up. These are whole numbers, so that all ranks get the very same sums. */
struct tally {
    uint64_t transitions, undone; /* since the start */
    uint64_t advanced, settled;   /* of those, the speculative ones past a frontier; and the part that GVT has passed */
    uint64_t row_bytes;           /* about how many GVT has passed in the open section: see kernel/sections.h */
    uint64_t unsurveyed;          /* ranks that may send to any atomic: see kernel/interior.h */
    /* In nanoseconds, since the pacer last changed its settings. */
    uint64_t executing, wasted, throttled;
};

/* How one rank spent the same span, in nanoseconds. The total has the busiest rank's: the one with the most `useful`.
 */
struct load {
    uint64_t useful, exchanging, lost;
};

/* A firing that other ranks should wait for: see kernel/beacons.h. */
struct broadcast {
    wd_time tick;   /* WD_NEVER for none */
    uint32_t place; /* the first in its chain */
    uint32_t rank;
};

static inline bool broadcast_before(struct broadcast a, struct broadcast b) {
    return a.tick != b.tick ? a.tick < b.tick : a.place < b.place;
}

struct vote {
    /* The rank's least stamp, in a form of fixed size. Its chain is `shared` entries of the previous GVT's and then the
     * runs. One that needs more runs is truncated, so GVT gets along a chain of any length in several rounds. */
    wd_time tick;
    uint64_t shared, serial;
    struct chain_run runs[VOTE_RUNS];
    uint32_t sender; /* of a delayed message; UINT32_MAX for a firing */
    uint8_t truncated, obstacle;
    uint16_t flags;

    /* The total has the least of each. */
    wd_time lookahead;  /* the least delay of a coupling that leaves the rank */
    wd_time first_send; /* nothing that the rank's pending events send to another rank can arrive before this */
    wd_time least_sent; /* the first tick of the messages that travel with this round */
    struct broadcast broadcasts[2]; /* the first of all, and the first on any other rank than that one's */

    wd_time unsaved_until; /* some work before this cannot be undone; the total has the greatest */
    struct load busiest;
    struct tally tally;
};

void vote_set_stamp(struct vote *vote, struct chains *chains, const struct stamp *gvt, struct stamp stamp);
/* A lower bound on the stamp that was set, and exact unless the vote is truncated. */
struct stamp vote_stamp(const struct vote *vote, struct chains *chains, const struct stamp *gvt);
/* Combines all but the tallies. It does no harm to combine one vote twice. */
void vote_combine(struct vote *total, const struct vote *other);
void tally_add(struct tally *total, const struct tally *other);
