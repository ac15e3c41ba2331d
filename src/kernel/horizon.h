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
};

/* After a new GVT. */
void horizon_advance(struct lp *lp, const struct vote *total);
/* Nothing before this can be undone. No message can arrive before the horizon, but a straggler may be here already. */
struct stamp horizon_safe_bound(struct lp *lp);

static inline void horizon_forget(struct horizon *horizon) {
    *horizon = (struct horizon){0};
}
