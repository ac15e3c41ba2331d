#include "kernel/step.h"

#include "kernel/parallel.h"
#include "kernel/samples.h"

enum { EVENTS_IN_A_STEP_ALONE = 4096, MOST_BYTES_IN_A_STEP = 512 << 10 };

static enum lp_activity activity_at_rest(struct lp *lp) {
    stopwatch_stop(&lp->stopwatch);
    return lp->course.cause == CAUSE_PAUSE ? LP_PAUSED : LP_ENDED;
}

static enum lp_activity step_alone(struct lp *lp, size_t most_events) {
    if (!lp->stopwatch.is_running)
        stopwatch_switch(&lp->stopwatch, DOING_EXECUTION);
    if (!halts_end_lone_run(lp) && lp->course.abort_reason.count == 0) {
        const uint64_t before = lp_transitions(lp);
        const size_t events = MIN(most_events, lp->gauge.events_alone);
        /* After a failure in a stride, other atomics may still have earlier events to run. */
        const struct stamp bound =
            lp->stride.is_uneven ? stamp_min(&lp->chains, samples_limit(lp), halts_bound(lp)) : samples_limit(lp);
        /* The limit on bytes makes a flood of messages meet the budget in good time. */
        execution_run(lp, (struct slice){MODE_SEQUENTIAL, bound, MIN(events, EVENTS_IN_A_STEP_ALONE),
                                         lp_bytes_spent(lp) + lp->throttle.byte_window + 1});
        simulated_charge(lp->costs.transition * (double)(lp_transitions(lp) - before));
        const double start = lp->stopwatch.now;
        stopwatch_switch(&lp->stopwatch, DOING_EXECUTION);
        gauge_note_step(lp, lp->stopwatch.now - start);
    }
    if (lp->stride.longest > 0)
        stride_follow_step(lp);
    if (!halts_end_lone_run(lp)) {
        pending_tidy(lp);
        budget_enforce_alone(lp);
        samples_follow_step(lp);
    }
    course_follow_step(lp);
    return lp->course.state == COURSE_STANDING ? activity_at_rest(lp) : LP_BUSY;
}

/* The rank's first event, if it may run at all, and the bound that it lies before. */
static bool find_next(struct lp *lp, struct stamp *next, struct stamp *bound) {
    *bound = stamp_min(&lp->chains, halts_bound(lp), stamp_min(&lp->chains, samples_limit(lp), beacons_bound(lp)));
    *bound = stamp_min(&lp->chains, *bound, horizon_interior_bound(lp));
    *next = pending_first_stamp(lp);
    return stamp_before(&lp->chains, next, bound) && lp->course.abort_reason.count == 0 && !lp->fallback.is_breached;
}

static bool is_out_of_bytes(const struct lp *lp, bool is_advancing) {
    return lp_bytes_spent(lp) >= throttle_byte_limit(&lp->throttle, is_advancing);
}

bool step_is_pinned(struct lp *lp) {
    struct stamp next;
    struct stamp bound;
    return find_next(lp, &next, &bound) && stamp_before(&lp->chains, &next, &lp->throttle.frontier) &&
           is_out_of_bytes(lp, false);
}

/* A rank that only feeds others risks nothing by its lead, and the further ahead it is, the less they must undo. */
static uint64_t own_window(const struct lp *lp) {
    return interior_hears_nobody(&lp->interior) ? lp->pacer.widest_window : lp->pacer.window;
}

/* Narrows a slice that starts at `next` to events of one kind: before the horizon, behind the frontier, or past it. It
 * has no events if the rank must wait for GVT. */
static struct slice plan_slice(struct lp *lp, struct slice slice, const struct stamp *next) {
    const struct throttle *throttle = &lp->throttle;
    const bool is_before_horizon = next->tick < lp->horizon.tick && next->tick >= lp->rollback.saves_until;
    const struct stamp settled_until = beat_end(lp->mattern.gvt);
    slice.is_settled = lp_has_bags(lp) && !is_before_horizon && stamp_before(&lp->chains, next, &settled_until);
    if (slice.is_settled)
        slice.bound = stamp_min(&lp->chains, slice.bound, settled_until);
    const bool is_final = is_before_horizon || (slice.is_settled && parallel_spares_whole_beat(lp));
    const enum mode speculative_mode = interior_exists(&lp->interior) || lp_has_bags(lp) ? MODE_BORDER : MODE_SAVING;
    slice.mode = is_final ? MODE_FINAL : speculative_mode;
    slice.is_advancing = !stamp_before(&lp->chains, next, &throttle->frontier);
    slice.last_byte = MIN(slice.last_byte, throttle_byte_limit(throttle, slice.is_advancing));
    /* A final slice ends at the frontier too, since Parallel outputs take their short ways only beyond it. */
    if (is_before_horizon)
        slice.bound = stamp_min(&lp->chains, slice.bound, (struct stamp){lp->horizon.tick});
    else if (!slice.is_advancing)
        slice.bound = stamp_min(&lp->chains, slice.bound, throttle->frontier);
    if (!is_final)
        slice.events = MIN(slice.events, throttle_allowance(throttle, own_window(lp), slice.is_advancing));
    if (is_out_of_bytes(lp, slice.is_advancing) || parallel_awaits_gvt(lp, &slice))
        slice.events = 0;
    /* The least event of the whole run can always go, so the run cannot stall. */
    const bool is_least = !stamp_before(&lp->chains, &lp->mattern.gvt, next);
    if (is_least && (slice.events == 0 || lp->halts.postponement == POSTPONEMENT_OVER)) {
        slice.events = 1;
        slice.last_byte = UINT64_MAX;
        slice.is_certain = true;
    }
    return slice;
}

/* Runs a slice and undoes it, so that `check` sees every transition survive a rollback. */
static void rehearse(struct lp *lp, struct slice *slice) {
    const uint64_t spent = lp_bytes_spent(lp);
    const uint64_t first_record = lp->history.log.end;
    execution_run(lp, *slice);
    rollback_rehearsal(lp, first_record);
    if (slice->last_byte != UINT64_MAX)
        slice->last_byte += lp_bytes_spent(lp) - spent;
}

static size_t run_slice(struct lp *lp, struct slice slice) {
    const uint64_t before = lp_transitions(lp);
    const uint64_t work_before = lp_work(lp);
    const size_t events = execution_run(lp, slice);
    const uint64_t transitions = lp_transitions(lp) - before;
    if (slice.mode == MODE_FINAL)
        lp_note(lp, slice.is_settled ? MECHANISM_SETTLED_BEAT : MECHANISM_UNSAVED_SLICE);
    if (slice.mode == MODE_BORDER && interior_exists(&lp->interior))
        lp_note(lp, MECHANISM_INTERIOR);
    const struct stamp past_work = lp_work(lp) > work_before ? stamp_after_deliveries(lp_stamp(lp)) : (struct stamp){0};
    throttle_note_slice(&lp->throttle, slice.mode == MODE_FINAL ? 0 : transitions, slice.is_advancing,
                        lp_bytes_spent(lp), stamp_max(&lp->chains, past_work, (struct stamp){lp->stride.past}));
    throttle_mark(&lp->throttle, lp->history.log.end);
    return events;
}

/* Executes up to so many events, and returns how many it did. If it stops short, `wait` says why. */
static size_t execute(struct lp *lp, size_t events, enum doing *wait) {
    const uint64_t last_byte = lp_bytes_spent(lp) + MOST_BYTES_IN_A_STEP;
    size_t done = 0;
    struct stamp next;
    struct stamp bound;
    while (done < events && lp_bytes_spent(lp) < last_byte && find_next(lp, &next, &bound)) {
        struct slice slice =
            plan_slice(lp, (struct slice){.bound = bound, .events = events - done, .last_byte = last_byte}, &next);
        if (slice.events == 0) {
            *wait = is_out_of_bytes(lp, slice.is_advancing) ? DOING_OUT_OF_ROOM : DOING_THROTTLED;
            if (parallel_awaits_gvt(lp, &slice)) {
                *wait = DOING_NOTHING;
                lp_note(lp, MECHANISM_AWAITED_BEAT);
            }
            break;
        }
        if (lp->options.rehearses)
            rehearse(lp, &slice);
        /* Outdated firings may lie at the stamp of a postponed transition, so it can take several slices to reach. */
        const uint64_t before = lp_work(lp);
        done += run_slice(lp, slice);
        if (lp_work(lp) > before)
            halts_forget_postponement(&lp->halts);
    }
    if (done > 0)
        pending_tidy(lp);
    return done;
}

struct usage step_usage(const struct lp *lp) {
    const double *seconds = lp->stopwatch.seconds;
    return (struct usage){.executing = seconds[DOING_EXECUTION],
                          .rolling_back = lp->stopwatch.rolling_back,
                          .exchanging = lp->channels.relay.round_seconds - lp->pacer.empty_polls +
                                        lp->options.transport->unseen_seconds * lp->channels.relay.round,
                          .starved = seconds[DOING_NOTHING] + seconds[DOING_OUT_OF_ROOM],
                          .throttled = seconds[DOING_THROTTLED],
                          .transitions = lp_transitions(lp),
                          .saved = lp->throttle.effort.speculated,
                          .undone = lp_undone(lp)};
}

/* What SimGrid is to charge for the rank's execution so far. */
static double simulated_seconds(const struct lp *lp) {
    const struct simulated_costs *costs = &lp->costs;
    return costs->transition * (double)lp_transitions(lp) +
           costs->saving * (double)(lp->history.records + lp_undone(lp)) +
           costs->message / 2 * (double)(lp->execution.remote_messages + lp->rollback.anti_messages);
}

/* Returns whether it found anything to execute. */
static bool execute_paced(struct lp *lp, size_t most_events, enum doing *wait) {
    struct stopwatch *stopwatch = &lp->stopwatch;
    stopwatch_switch(stopwatch, DOING_EXECUTION);
    const double start = stopwatch->now;
    const double charged = IS_SIMULATED ? simulated_seconds(lp) : 0;
    const size_t paced = pacer_events(&lp->pacer, start, lp->mattern.reduction.is_running);
    const uint64_t before = lp_work(lp);
    const size_t events = course_executes(&lp->course) ? execute(lp, MIN(paced, most_events), wait) : 0;
    if (events == 0) {
        stopwatch_rename(stopwatch, DOING_COMMUNICATION);
        return false;
    }
    if (IS_SIMULATED)
        simulated_charge(simulated_seconds(lp) - charged);
    stopwatch_switch(stopwatch, DOING_COMMUNICATION);
    /* Events that were only dropped take next to no time, and would make the next step far too long. */
    if (lp_work(lp) > before)
        pacer_note_events(&lp->pacer, MIN(events, lp_work(lp) - before), stopwatch->now - start);
    gauge_note_step(lp, stopwatch->now - start);
    return true;
}

enum lp_activity lp_step(struct lp *lp, size_t most_events) {
    if (lp->course.state == COURSE_STANDING)
        return activity_at_rest(lp);
    samples_begin(lp);
    if (lp_is_alone(lp))
        return step_alone(lp, most_events);
    enum doing wait = DOING_NOTHING;
    pacer_set_patience(&lp->pacer, parallel_is_amid_large_beat(lp));
    const bool has_executed = execute_paced(lp, most_events, &wait);
    if (!lp->mattern.reduction.is_running) {
        pacer_set_patience(&lp->pacer, parallel_is_amid_large_beat(lp));
        if (!has_executed || pacer_is_vote_due(&lp->pacer, lp->stopwatch.now))
            rounds_vote(lp);
        return LP_BUSY;
    }
    const double communicated = lp->channels.relay.round_seconds;
    const bool has_moved = rounds_poll(lp);
    pacer_note_poll(&lp->pacer, has_moved, has_executed, lp->channels.relay.round_seconds - communicated);
    if (lp->course.state == COURSE_STANDING)
        return activity_at_rest(lp);
    if (has_executed || has_moved)
        return LP_BUSY;
    stopwatch_rename(&lp->stopwatch, wait);
    return LP_IDLE;
}

bool lp_wait(struct lp *lp) {
    assert(lp->mattern.reduction.is_running && "an idle rank has voted, so the round will wake it");
    return lp->options.transport->wait(lp->options.transport);
}
