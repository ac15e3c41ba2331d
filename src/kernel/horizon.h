/* The horizon is the tick before which no further message can arrive from another rank. It lies ahead of GVT by the
 * lookahead: the least delay of a coupling between ranks. Events before it are executed without saving. */
#pragma once

#include "gvt/vote.h"

struct lp;

struct horizon {
    wd_time tick;
    wd_time lookahead;
    /* How fast GVT moves: its tick at every few rounds, the newest first. */
    wd_time milestones[3];
    /* The same, but counting only the rounds in which GVT has reached a new tick. */
    wd_time tick_milestones[3], last_tick;
    uint64_t ticks_reached;
};

/* After a new GVT. */
void horizon_advance(struct lp *lp, const struct vote *total);
/* A rank with an interior executes nothing from this stamp on, so that a cut can always come soon. */
struct stamp horizon_interior_bound(const struct lp *lp);
/* Nothing before this can be undone. No message can arrive before the horizon, but a straggler may be here already. */
struct stamp horizon_safe_bound(struct lp *lp);

static inline void horizon_forget(struct horizon *horizon) {
    *horizon = (struct horizon){0};
}
