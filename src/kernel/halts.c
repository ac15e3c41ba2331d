#include "kernel/saving.h"

static void halt(struct lp *lp, enum obstacle obstacle, struct stamp bound) {
    const uint64_t record = lp->context.undo ? history_note_halt(&lp->history) : 0;
    VECTOR_PUSH(lp->halts.all) = (struct halt){bound, obstacle, record};
    struct slice *slice = &lp->execution.slice;
    /* The transitions of a round are simultaneous, so the others follow one that stops the run. */
    if (obstacle == OBSTACLE_STOP && lp->context.atomic->is_parallel)
        slice->bound = stamp_min(&lp->chains, slice->bound, bound);
    else
        execution_interrupt(&lp->execution);
}

void halts_fail(struct lp *lp) {
    halt(lp, OBSTACLE_ERROR, stamp_after(lp_stamp(lp)));
}

void halts_stop(wd_context *ctx) {
    halt(lp_of(ctx), OBSTACLE_STOP,
         (ctx->atomic->is_parallel ? beat_end : stamp_after_deliveries)(lp_stamp(lp_of(ctx))));
}

void halts_postpone(struct lp *lp) {
    if (!lp->context.undo) {
        fallback_breach(lp);
        return;
    }
    struct halts *halts = &lp->halts;
    const bool waits = halts->postponement == POSTPONEMENT_WAITING;
    halts->postponed = stamp_min(&lp->chains, lp_stamp(lp), waits ? halts->postponed : STAMP_NEVER);
    halts->postponement = POSTPONEMENT_WAITING;
    rollback_abandoned(lp);
    lp_note(lp, MECHANISM_POSTPONEMENT);
}

void halts_lift(struct halts *halts, uint64_t record) {
    size_t kept = 0;
    for (size_t i = 0; i < halts->all.count; i++)
        if (halts->all.items[i].record != record)
            halts->all.items[kept++] = halts->all.items[i];
    halts->all.count = kept;
}

const struct halt *halts_first(const struct lp *lp) {
    const struct halt *first = NULL;
    for (size_t i = 0; i < lp->halts.all.count; i++) {
        const struct halt *other = &lp->halts.all.items[i];
        if (!first || stamp_before(&lp->chains, &other->bound, &first->bound) ||
            (other->obstacle < first->obstacle && !stamp_before(&lp->chains, &first->bound, &other->bound)))
            first = other;
    }
    return first;
}

struct stamp halts_bound(const struct lp *lp) {
    const struct halt *first = halts_first(lp);
    const struct stamp bound = first ? first->bound : STAMP_NEVER;
    if (lp->halts.postponement == POSTPONEMENT_WAITING)
        return stamp_min(&lp->chains, bound, lp->halts.postponed);
    return bound;
}

bool halts_end_lone_run(const struct lp *lp) {
    return lp->halts.all.count > 0 && !lp->stride.is_uneven &&
           (VECTOR_LAST(lp->halts.all).obstacle == OBSTACLE_ERROR || !lp->bags.is_moving);
}

bool halts_end_postponement(struct lp *lp) {
    struct halts *halts = &lp->halts;
    if (halts->postponement != POSTPONEMENT_WAITING || stamp_before(&lp->chains, &lp->mattern.gvt, &halts->postponed))
        return false;
    halts->postponement = POSTPONEMENT_OVER;
    return true;
}

void halts_forget_postponement(struct halts *halts) {
    if (halts->postponement == POSTPONEMENT_OVER)
        halts->postponement = POSTPONEMENT_NONE;
}

void halts_forget(struct halts *halts) {
    halts->all.count = 0;
    halts->postponement = POSTPONEMENT_NONE;
}
