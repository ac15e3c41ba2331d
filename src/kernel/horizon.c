#include "kernel/kernel.h"

enum { ROUNDS_IN_A_MILESTONE = 8, MOST_MILESTONES_AHEAD = 8 };

static void pass_milestone(wd_time milestones[3], wd_time gvt) {
    memmove(milestones + 1, milestones, 2 * sizeof *milestones);
    milestones[0] = gvt;
}

/* A pause or a snapshot must wait for GVT to pass all unsaved work. A rank with little to do could get arbitrarily far
 * ahead, so such work stays within some dozens of rounds, at the pace of the last ones. The lesser of two milestones
 * discounts a jump over an empty stretch of time. */
static wd_time furthest_unsaved(const wd_time milestones[3], wd_time gvt) {
    const wd_time pace = MIN(milestones[0] - milestones[1], milestones[1] - milestones[2]);
    /* GVT may spend many rounds inside one instant, whose events a pause can well wait for. */
    return ticks_add(gvt, MAX(MIN(pace, WD_NEVER / MOST_MILESTONES_AHEAD) * MOST_MILESTONES_AHEAD, 1));
}

/* Here only the rounds that reach a new tick count, since the ranks of a grid must be free to overlap its instants. The
 * first milestones lie closer, so that this soon begins. */
static void follow_ticks(struct horizon *horizon, wd_time gvt) {
    if (gvt == horizon->last_tick)
        return;
    horizon->last_tick = gvt;
    if (++horizon->ticks_reached < ROUNDS_IN_A_MILESTONE || horizon->ticks_reached % ROUNDS_IN_A_MILESTONE == 0)
        pass_milestone(horizon->tick_milestones, gvt);
}

void horizon_advance(struct lp *lp, const struct vote *total) {
    struct horizon *horizon = &lp->horizon;
    const wd_time gvt = lp->mattern.gvt.tick;
    wd_time tick = mattern_horizon(total);
    if (lp->rounds.count % ROUNDS_IN_A_MILESTONE == 0)
        pass_milestone(horizon->milestones, gvt);
    if (lp->options.may_pause)
        tick = MIN(tick, furthest_unsaved(horizon->milestones, gvt));
    follow_ticks(horizon, gvt);
    horizon->lookahead = total->lookahead;
    horizon->tick = MAX(horizon->tick, tick);
}

struct stamp horizon_interior_bound(const struct lp *lp) {
    if (!interior_exists(&lp->interior))
        return STAMP_NEVER;
    return (struct stamp){MAX(lp->horizon.tick, furthest_unsaved(lp->horizon.tick_milestones, lp->mattern.gvt.tick))};
}

struct stamp horizon_safe_bound(struct lp *lp) {
    const struct stamp horizon = {lp->horizon.tick};
    /* A stride that was cut short has left events behind, but none that can undo its work. */
    const struct stamp first_straggler =
        stamp_max(&lp->chains, pending_first_stamp(lp), (struct stamp){lp->stride.past});
    return stamp_max(&lp->chains, lp->mattern.gvt, stamp_min(&lp->chains, first_straggler, horizon));
}
