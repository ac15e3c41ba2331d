#include "kernel/kernel.h"

enum { ROUNDS_IN_A_MILESTONE = 8, MOST_MILESTONES_AHEAD = 8 };

/* A pause must wait for GVT to pass all unsaved work. Ranks that never hear from each other could get arbitrarily far
 * apart, so a run that may pause keeps its horizon within some dozens of rounds, at the pace of the last ones. The
 * lesser of two milestones discounts a jump over an empty stretch of time. */
static wd_time furthest_for_a_pause(struct horizon *horizon, wd_time gvt, uint64_t round) {
    wd_time *milestones = horizon->milestones;
    if (round % ROUNDS_IN_A_MILESTONE == 0) {
        memmove(milestones + 1, milestones, 2 * sizeof *milestones);
        milestones[0] = gvt;
    }
    const wd_time pace = MIN(milestones[0] - milestones[1], milestones[1] - milestones[2]);
    /* GVT may spend many rounds inside one instant, whose events a pause can well wait for. */
    return ticks_add(gvt, MAX(MIN(pace, WD_NEVER / MOST_MILESTONES_AHEAD) * MOST_MILESTONES_AHEAD, 1));
}

void horizon_advance(struct lp *lp, const struct vote *total) {
    wd_time tick = mattern_horizon(total);
    if (lp->options.may_pause) {
        const wd_time furthest = furthest_for_a_pause(&lp->horizon, lp->mattern.gvt.tick, lp->rounds.count);
        tick = MIN(tick, furthest);
    }
    lp->horizon.lookahead = total->lookahead;
    lp->horizon.tick = MAX(lp->horizon.tick, tick);
}

struct stamp horizon_safe_bound(struct lp *lp) {
    const struct stamp horizon = {lp->horizon.tick};
    /* A stride that was cut short has left events behind, but none that can undo its work. */
    const struct stamp first_straggler =
        stamp_max(&lp->chains, pending_first_stamp(lp), (struct stamp){lp->stride.past});
    return stamp_max(&lp->chains, lp->mattern.gvt, stamp_min(&lp->chains, first_straggler, horizon));
}
