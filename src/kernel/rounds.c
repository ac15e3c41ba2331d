#include "kernel/arrivals.h"
#include "kernel/samples.h"
#include "kernel/step.h"

/* So that a flood of parcels cannot keep a rank from its events. */
enum { MOST_PARCELS_IN_A_POLL = 256 };

/* Work in the far future often stands, so it is given up only once it holds about a megabyte of log. */
enum { LEAST_STALE_TRANSITIONS = 1 << 12 };

/* ---- Voting ---- */

/* The least stamp at which this rank may yet do anything. Sets the vote's obstacle if that is a halt. */
static struct stamp least_pending(struct lp *lp, struct vote *vote) {
    /* A host program may yet add an input at `until`. */
    const struct stamp pending = stamp_min(&lp->chains, pending_first_stamp(lp), lp->course.until);
    const struct halt *halt = halts_first(lp);
    if (!halt || stamp_before(&lp->chains, &pending, &halt->bound))
        return pending;
    vote->obstacle = (uint8_t)halt->obstacle;
    return halt->bound;
}

/* Work before this tick may have gone unsaved. */
static wd_time unsaved_until(const struct lp *lp) {
    const wd_time past_frontier = ticks_add(lp->throttle.frontier.tick, 1);
    return interior_exists(&lp->interior) ? past_frontier : MIN(lp->horizon.tick, past_frontier);
}

void rounds_vote(struct lp *lp) {
    if (lp->course.state == COURSE_SURVEYING)
        interior_survey(lp);
    const struct lp_counts counts = lp_counts(lp);
    struct vote vote = {.obstacle = OBSTACLE_EVENT,
                        .flags = fallback_flags(lp),
                        .lookahead = lp->routes.least_remote_delay,
                        .unsaved_until = unsaved_until(lp),
                        .tally = {lp_counts_executed(counts), counts.undone, lp->throttle.effort.advanced,
                                  lp->throttle.settled.effort.advanced, .unsurveyed = lp->interior.is_unsurveyed}};
    const struct stamp pending = lp->course.state == COURSE_DRAINING ? STAMP_NEVER : least_pending(lp, &vote);
    /* After a stop every rank must be able to go back to it, so the horizon stays at the start. */
    if (!lp->options.model->stops && !lp->options.rehearses)
        vote.first_send = ticks_add(pending.tick, vote.lookahead);
    if (lp->course.wants_pause)
        vote.flags |= VOTE_PAUSE;
    if (budget_is_exceeded(lp))
        vote.flags |= VOTE_PRESSURE;
    if (course_wants_abort(lp))
        vote.flags |= VOTE_ABORT;
    sections_fill_vote(&lp->sections, &vote);
    beacons_fill_vote(&lp->beacons, lp->options.rank, &vote);
    pacer_fill_vote(&lp->pacer, step_usage(lp), &vote);
    if (!lp->options.model->root->holds_classic)
        mattern_defer_sent(&lp->mattern);
    mattern_vote(&lp->mattern, pending, vote);
}

/* ---- A new GVT ---- */

/* Undoes all work from the stamp on, as far as it can be undone. */
static void retreat_to(struct lp *lp, struct stamp wanted) {
    assert(!lp->mattern.reduction.is_running && "a rank retreats only between a round's end and its next vote");
    const double start = stopwatch_read(&lp->stopwatch);
    const struct stamp past_gvt = stamp_after_deliveries(lp->mattern.gvt);
    const struct stamp kept = stamp_max(&lp->chains, wanted, horizon_safe_bound(lp));
    /* Work before the horizon stands, and the frontier must still cover it, or a cut could be chosen before it. */
    const struct stamp frontier = stamp_max(&lp->chains, past_gvt, stamp_min(&lp->chains, kept, lp->throttle.frontier));
    /* The search takes as long as the log is, and a rank may come here in every round of a wide broadcast. */
    if (stamp_before(&lp->chains, &frontier, &lp->throttle.frontier))
        rollback_retreat(lp, frontier);
    stopwatch_note_rollback(&lp->stopwatch, stopwatch_read(&lp->stopwatch) - start);
    throttle_restart(&lp->throttle, frontier, lp->history.log.end);
}

void rounds_retreat(struct lp *lp) {
    if (interior_exists(&lp->interior)) {
        fallback_breach(lp);
        return;
    }
    retreat_to(lp, lp->mattern.gvt);
    lp_note(lp, MECHANISM_RETREAT);
}

/* Gives up the work that lies beyond the instant in which the rank is working now. */
static void refresh_frontier(struct lp *lp) {
    if (interior_exists(&lp->interior) || !throttle_is_stale(&lp->throttle, lp_many(lp, LEAST_STALE_TRANSITIONS)))
        return;
    retreat_to(lp, (struct stamp){ticks_add(lp->context.now, 1)});
    lp_note(lp, MECHANISM_STALE_FRONTIER);
}

static void collect_fossils(struct lp *lp, const struct stamp *last_gvt) {
    const struct stamp safe = horizon_safe_bound(lp);
    throttle_commit(&lp->throttle, &lp->mattern.gvt, &safe);
    history_collect(lp, lp->throttle.settled.log_end);
    /* The effects that the other ranks commit now reach the first with the next round, and bring their chains. */
    effects_commit(lp, lp->options.transport->rank == 0 ? last_gvt : &lp->mattern.gvt);
    if (chains_want_sweep(&lp->chains)) {
        history_mark_chains(lp);
        sections_mark_chains(lp);
        /* A bag is sorted by its messages' chains, which GVT may have passed. */
        const struct stamp kept = lp_has_bags(lp) ? round_start(*last_gvt) : *last_gvt;
        chains_sweep(&lp->chains, kept.tick, kept.order);
        channels_forget_chains(&lp->channels);
    }
}

static void accept_gvt(struct lp *lp, const struct vote *total) {
    const struct stamp last_gvt = lp->mattern.gvt;
    mattern_accept(&lp->mattern, total);
    assert(!stamp_before(&lp->chains, &lp->mattern.gvt, &last_gvt) && "GVT never falls");
    lp->rounds.count++;
    lp->rounds.progress = (struct lp_progress){lp->mattern.gvt.tick, total->tally.transitions, total->tally.undone};
    const bool ends_postponement = halts_end_postponement(lp);
    /* The cut that is about to be chosen may lie before a new horizon, and ranks roll back to it. */
    if (lp->course.state != COURSE_CHOOSING_CUT)
        horizon_advance(lp, total);
    pacer_follow_round(&lp->pacer, total, lp->stopwatch.now);
    throttle_follow_pressure(&lp->throttle, total->flags & VOTE_PRESSURE);
    collect_fossils(lp, &last_gvt);
    samples_follow_gvt(lp);
    course_follow_round(lp, total);
    sections_follow_gvt(lp, total);
    if (lp->course.state == COURSE_DRAINING)
        return;
    budget_enforce(lp, total);
    /* With the window closed, a wrong lead would be undone by one event in each round, and keep it closed meanwhile. */
    const bool gives_up_lead =
        lp->pacer.has_just_closed && !interior_exists(&lp->interior) && !interior_hears_nobody(&lp->interior);
    /* A postponed transition must find memory as the sequential run would, with no later work in it. */
    if (ends_postponement || gives_up_lead || step_is_pinned(lp))
        rounds_retreat(lp);
    else
        refresh_frontier(lp);
}

static void end_round(struct lp *lp, const struct vote *total) {
    stopwatch_switch(&lp->stopwatch, DOING_GVT);
    sections_write_due(lp);
    beacons_follow_round(lp, total);
    if (course_has_gvt(lp, total)) {
        accept_gvt(lp, total);
    } else {
        if (lp->course.state == COURSE_DRAINING)
            effects_commit(lp, &lp->mattern.gvt);
        course_follow_round(lp, total);
        if (lp->course.state == COURSE_DRAINING && lp->course.cause == CAUSE_BREACH)
            samples_fall_back(lp);
    }
    relay_next_round(&lp->channels.relay);
}

/* ---- Passing a round on ---- */

static bool read_arrivals(struct lp *lp) {
    bool has_read = false;
    for (const struct envelope *envelope = NULL; (envelope = relay_read(&lp->channels.relay)); has_read = true) {
        if (envelope->is_ballot)
            reduction_receive(&lp->mattern.reduction, envelope);
        else
            arrivals_take_batch(lp, envelope);
    }
    return has_read;
}

bool rounds_poll(struct lp *lp) {
    struct reduction *reduction = &lp->mattern.reduction;
    bool has_moved = false;
    for (size_t parcels = 0;; parcels++) {
        has_moved |= read_arrivals(lp);
        const bool has_advanced = reduction_advance(reduction);
        const struct vote *total = mattern_poll(&lp->mattern);
        if (total) {
            end_round(lp, total);
            return true;
        }
        if (has_advanced && reduction_has_total(reduction))
            lp_note(lp, MECHANISM_AWAITED_BATCH);
        has_moved |= has_advanced;
        /* The next stage's parcel is seldom here yet, so the rank goes back to work rather than poll for it. */
        if (has_advanced || parcels == MOST_PARCELS_IN_A_POLL || !relay_poll(&lp->channels.relay))
            return has_moved;
        has_moved = true;
    }
}
