#include "kernel/kernel.h"

enum { SNAPSHOTS_IN_THE_BUDGET = 4 };
/* A rank that spends less of its time on saving has too little to gain. */
static const double LEAST_SHARE_OF_SAVING = 0.08;

bool fallback_is_possible(const struct lp_options *options) {
    /* A Select function's atomics roll back as one, however far apart. */
    return options->may_fall_back && options->transport && !options->rehearses &&
           !options->model->root->holds_select_function;
}

static void keep_cut(struct fallback *fallback, const struct cut *cut) {
    fallback->cut.tick = cut->tick;
    fallback->cut.chain.count = 0;
    for (size_t i = 0; i < cut->chain.count; i++)
        VECTOR_PUSH(fallback->cut.chain) = cut->chain.items[i];
}

void fallback_note_origin(struct fallback *fallback, const struct cut *cut) {
    fallback->is_at_start = !cut;
    if (cut)
        keep_cut(fallback, cut);
}

void fallback_breach(struct lp *lp) {
    assert(lp->fallback.is_armed && "only a rank with an interior can be breached");
    lp->fallback.is_breached = true;
    execution_interrupt(&lp->execution);
}

void lp_request_snapshot(struct lp *lp) {
    lp->fallback.wants_snapshot = true;
}

uint16_t fallback_flags(struct lp *lp) {
    struct fallback *fallback = &lp->fallback;
    uint16_t flags = fallback->verdict;
    fallback->verdict = 0;
    if (fallback->is_breached)
        flags |= VOTE_BREACH;
    if (fallback->is_open && (fallback->wants_snapshot || lp->stopwatch.now >= fallback->wager.due))
        flags |= fallback->is_armed ? VOTE_SNAPSHOT : VOTE_REVIEW;
    if (fallback->effects_to_skip > 0)
        flags |= VOTE_REPEATING;
    if (fallback->lacks_room)
        flags |= VOTE_NO_INTERIORS;
    if (interior_exists(&lp->interior))
        flags |= VOTE_INTERIOR;
    if (interior_take_warning(&lp->interior))
        flags |= VOTE_DEEP_ROLLBACK;
    return flags;
}

static void keep_records(void *unused) {
}

static void store_records(struct lp *lp) {
    struct fallback *fallback = &lp->fallback;
    const uint64_t size = lp_snapshot_size(lp);
    fallback->records.count = 0;
    fallback->lacks_room = size > lp->options.memory_budget / SNAPSHOTS_IN_THE_BUDGET;
    if (fallback->lacks_room)
        return;
    VECTOR_RESERVE(fallback->records, size + 1);
    lp_snapshot(lp, &fallback->records, keep_records, NULL);
    simulated_charge(lp->costs.move * PACKING_SHARE * (double)lp->population.count);
}

static void arm(struct lp *lp) {
    lp->fallback.is_armed = true;
    interior_establish(lp);
    wager_arm(&lp->fallback.wager, lp->stopwatch.now);
}

static void disarm(struct lp *lp) {
    interior_abolish(lp);
    bytes_free(&lp->fallback.records);
    lp->fallback.is_armed = lp->fallback.is_breached = false;
}

static void close_for_good(struct lp *lp) {
    disarm(lp);
    interior_free(&lp->interior);
    lp->fallback.is_open = false;
}

void fallback_begin(struct lp *lp, const struct vote *total) {
    struct fallback *fallback = &lp->fallback;
    /* Ranks that never hear from each other save nothing anyway, unless one of them may stop the run. */
    const bool has_use = total->lookahead != WD_NEVER || lp->options.model->stops;
    if (!has_use || total->tally.unsurveyed > 1) {
        close_for_good(lp);
        return;
    }
    fallback->is_open = true;
    /* The one rank that sends everywhere, as a dispatcher's does, may itself hear from few. */
    lp->interior.is_exposed_anywhere = total->tally.unsurveyed > lp->interior.is_unsurveyed;
    fallback->wager = wager_new(lp->stopwatch.now, lp->options.model->root->atomics / lp->options.transport->ranks,
                                lp->options.model->stops);
    /* Large rounds of Parallel atomics are not saved anyway, so such a model waits for a review. So does one that
     * can stop and has just begun, since a short run would do all its work twice. */
    const bool may_be_short = lp->options.model->stops && fallback->is_at_start && !lp->options.forced_border_depth;
    if (lp_has_bags(lp) || may_be_short)
        return;
    interior_plan(lp);
    arm(lp);
    if (!fallback->is_at_start)
        store_records(lp);
}

void fallback_review(struct lp *lp) {
    struct fallback *fallback = &lp->fallback;
    const struct pace pace = lp_pace(lp);
    if (pace_saving_seconds(&pace) >= LEAST_SHARE_OF_SAVING * pace.seconds || lp->options.forced_border_depth)
        fallback->verdict = interior_plan(lp) ? VOTE_SNAPSHOT : VOTE_NO_INTERIORS;
    else if (interior_hears_nobody(&lp->interior)) /* it risks nothing by joining in, should the others want to */
        interior_plan(lp);
    fallback->wants_snapshot = false;
    wager_defer(&fallback->wager, lp->stopwatch.now);
}

void fallback_take_snapshot(struct lp *lp) {
    struct fallback *fallback = &lp->fallback;
    if (!fallback->is_armed) {
        arm(lp);
        lp_note(lp, MECHANISM_LEARNT_BORDER);
    }
    fallback->started_at = stopwatch_read(&lp->stopwatch);
    struct cut cut = lp_cut(lp);
    fallback_note_origin(fallback, &cut);
    free(cut.chain.items);
    store_records(lp);
    for (size_t kind = 0; kind < TRANSITION_KINDS; kind++)
        fallback->transitions[kind] = lp_kept(lp, (enum transition_kind)kind);
    fallback->wants_snapshot = false;
    lp_note(lp, MECHANISM_FALLBACK_SNAPSHOT);
}

void fallback_confirm(struct lp *lp, const struct vote *total) {
    struct fallback *fallback = &lp->fallback;
    const double now = lp->stopwatch.now;
    fallback->effects_since = 0;
    if (!fallback->is_open || (total->flags & VOTE_NO_INTERIORS)) {
        close_for_good(lp);
    } else if (!(total->flags & VOTE_INTERIOR)) {
        disarm(lp);
        wager_defer(&fallback->wager, now);
    } else {
        /* This round has waited for the slowest rank's snapshot, so all ranks find about the same cost. */
        if (fallback->started_at > 0)
            wager_note_snapshot_cost(&fallback->wager, now - fallback->started_at);
        wager_renew(&fallback->wager, now);
    }
}

/* Leaves the logical process as lp_new made it, but for its counts and its place in the rounds. */
static void forget_everything(struct lp *lp) {
    history_forget(lp, lp->fallback.transitions);
    bags_forget(lp);
    cohort_forget(&lp->cohort);
    pending_forget(&lp->pending);
    effects_forget(&lp->effects);
    sections_forget(&lp->sections);
    rollback_forget(&lp->rollback);
    halts_forget(&lp->halts);
    horizon_forget(&lp->horizon);
    lp->stride.past = 0;
    mattern_forget(&lp->mattern);
    channels_forget_all_chains(&lp->channels);
    block_store_clear(&lp->context.store);
    FOR_EACH_ATOMIC(atomic, &lp->population) {
        atomic_clear(atomic);
    }
    throttle_restart(&lp->throttle, (struct stamp){0}, lp->history.log.end);
}

void fallback_restore(struct lp *lp, const struct vote *total) {
    struct fallback *fallback = &lp->fallback;
    forget_everything(lp);
    if (fallback->is_at_start) {
        execution_initialise_atomics(lp);
    } else {
        for (size_t offset = 0; offset < fallback->records.count;) {
            const struct snapshot_record *record = (const struct snapshot_record *)(fallback->records.items + offset);
            if (!lp_restore(lp, record))
                assert(!"a rank can restore its own snapshot");
            offset += record->size;
        }
        lp_schedule_from(lp, &fallback->cut);
    }
    throttle_begin(&lp->throttle, lp_bytes_spent(lp));
    fallback->effects_to_skip = fallback->effects_since;
    lp_note(lp, fallback->is_at_start ? MECHANISM_FALLBACK_TO_START : MECHANISM_FALLBACK_TO_SNAPSHOT);
    if (total->obstacle == OBSTACLE_STOP)
        lp_note(lp, MECHANISM_FALLBACK_AT_STOP);
    if ((total->flags & VOTE_PRESSURE) || total->obstacle == OBSTACLE_STOP)
        close_for_good(lp);
    else
        disarm(lp);
    wager_lose(&fallback->wager, stopwatch_read(&lp->stopwatch));
}

void fallback_free(struct fallback *fallback) {
    bytes_free(&fallback->records);
    free(fallback->cut.chain.items);
}
