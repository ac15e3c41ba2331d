/* One turn of a logical process: what it may execute, and what it does with each new GVT. */
#include "base/simulated.h"
#include "kernel/rollback.h"

#include <stdio.h>

enum {
    LEAST_GARBAGE_TO_PURGE = 1024,
    MOST_BATCHES_IN_A_STEP = 256,
    MOST_BYTES_IN_A_STEP = 512 << 10,
    /* With no speculation anywhere for this long, memory that is still in use is the model's own. */
    ROUNDS_TO_STARVE = 8,
    ROUNDS_IN_A_MILESTONE = 8,
};

static struct stamp earliest(const struct lp *lp, struct stamp a, struct stamp b) {
    return stamp_min(&lp->chains, a, b);
}

static const struct halt *first_halt(const struct lp *lp) {
    const struct halt *first = NULL;
    for (const struct halt *halt = lp->halts.items; halt && halt < lp->halts.items + lp->halts.count; halt++)
        if (!first || stamp_before(&lp->chains, &halt->bound, &first->bound) ||
            (halt->obstacle < first->obstacle && !stamp_before(&lp->chains, &first->bound, &halt->bound)))
            first = halt;
    return first;
}

static void tidy_queues(struct lp *lp) {
    /* Often every atomic fires at the start, and memory peaks as they do. */
    if (lp->context.now == 0)
        event_queue_shed(&lp->queue);
    if (lp->garbage > event_queue_count(&lp->queue) + event_queue_count(&lp->effects) + LEAST_GARBAGE_TO_PURGE)
        lp_purge(lp);
}

static bool is_over_budget(const struct lp *lp) {
    return lp_memory_in_use(lp) > lp->options.memory_budget;
}

static enum lp_activity step_alone(struct lp *lp, size_t slice) {
    if (lp->halts.count == 0)
        lp_execute(lp, MODE_SEQUENTIAL, lp->limit, slice, lp_bytes_spent(lp) + lp->throttle.byte_window + 1);
    lp->progress = (struct lp_progress){lp->context.now, lp_transitions(lp), 0};
    if (lp->halts.count > 0) {
        lp->halted_by = VECTOR_LAST(lp->halts).obstacle;
        return LP_ENDED;
    }
    tidy_queues(lp);
    if (is_over_budget(lp))
        lp_trim_memory(lp);
    if (is_over_budget(lp))
        lp_explain_memory(&lp->context, 0, &lp->abort_reason);
    if (lp->abort_reason.count > 0 || lp->options.sink->broken)
        lp->halted_by = OBSTACLE_ERROR;
    if (lp->halted_by != OBSTACLE_EVENT || !event_queue_first_before(&lp->queue, &lp->limit))
        return LP_ENDED;
    lp->course = lp->pause_requested ? FINISHED : RUNNING;
    return lp->pause_requested ? LP_PAUSED : LP_BUSY;
}

static COLD NORETURN void fail_below_gvt(void) {
    (void)fputs("warpdevs: internal error: a message arrived below GVT\n", stderr);
    abort();
}

static bool receive(struct lp *lp) {
    const struct stamp safe = stamp_max(&lp->chains, lp->mattern.gvt, (struct stamp){lp->horizon});
    struct batch_reader reader;
    bool got_events = false;
    const size_t most_batches = MAX(MOST_BATCHES_IN_A_STEP, 4 * (size_t)lp->options.transport->ranks);
    for (size_t batches = 0; batches < most_batches && channels_open(&lp->channels, &reader); batches++) {
        uint64_t order = 0;
        for (const struct item *item = NULL; (item = channels_read(&lp->channels, &reader, &order));) {
            const struct stamp stamp = {item->tick, order, item->message.serial};
            struct message message = item->message;
            got_events = true;
            if (UNLIKELY(message.kind == ITEM_EFFECT)) {
                lp_enqueue(lp, &lp->effects, stamp.tick, order, message, item + 1);
                continue;
            }
            if (UNLIKELY(lp->halted_by != OBSTACLE_EVENT))
                continue;
            if (UNLIKELY(stamp_before(&lp->chains, &stamp, &safe)))
                fail_below_gvt();
            message.receiver = population_address(&lp->population, message.receiver);
            if (stamp.tick <= lp->queue.near_until)
                population_prefetch(&lp->population, population_at(&lp->population, message.receiver));
            if (LIKELY(message.kind == ITEM_MESSAGE))
                lp_enqueue(lp, &lp->queue, stamp.tick, order, message, item + 1);
            else
                rollback_cancel(lp, (struct cancellation){stamp, message.receiver, message.sender, message.id});
        }
    }
    return got_events;
}

/* The rank's first event, if it may run at all. */
static bool next_stamp(struct lp *lp, struct stamp *bound, struct stamp *next) {
    const struct halt *halt = first_halt(lp);
    *bound = halt ? earliest(lp, halt->bound, lp->limit) : lp->limit;
    const struct event *first = event_queue_first_before(&lp->queue, bound);
    if (first)
        *next = event_stamp(first);
    return first;
}

/* Executes events of one kind: before the horizon, at GVT, behind the frontier or past it. Returns how many. */
static size_t execute_stretch(struct lp *lp, size_t events, uint64_t last_byte) {
    struct throttle *throttle = &lp->throttle;
    struct stamp bound;
    struct stamp next;
    if (events == 0 || lp_bytes_spent(lp) >= last_byte || !next_stamp(lp, &bound, &next))
        return 0;
    const enum mode mode = next.tick < lp->horizon && next.tick >= lp->unsaved_from ? MODE_FINAL : MODE_SAVING;
    const bool advancing = !stamp_before(&lp->chains, &next, &throttle->frontier);
    uint64_t byte_limit = MIN(throttle_byte_limit(throttle), last_byte);
    size_t allowed = lp_bytes_spent(lp) < byte_limit ? events : 0;
    if (mode == MODE_FINAL) {
        bound = earliest(lp, bound, (struct stamp){lp->horizon});
    } else {
        const uint64_t allowance = throttle_allowance(throttle, advancing);
        allowed = MIN(allowed, allowance);
        bound = advancing ? bound : earliest(lp, bound, throttle->frontier);
    }
    /* The least event of the whole run can always go. */
    if (allowed == 0 && stamp_before(&lp->chains, &lp->mattern.gvt, &next))
        return 0;
    if (allowed == 0) {
        allowed = 1;
        byte_limit = UINT64_MAX;
    }

    lp->is_advancing = advancing;
    if (lp->options.rehearses) {
        const uint64_t spent = lp_bytes_spent(lp);
        lp_execute(lp, mode, bound, allowed, byte_limit);
        rollback_retreat(lp, next);
        byte_limit = MAX(byte_limit, byte_limit + (lp_bytes_spent(lp) - spent));
    }
    const uint64_t before = lp_transitions(lp);
    const size_t executed = lp_execute(lp, mode, bound, allowed, byte_limit);
    const uint64_t transitions = lp_transitions(lp) - before;
    simulated_charge(transitions);
    throttle->effort.speculated += mode == MODE_SAVING ? transitions : 0;
    throttle->effort.advanced += mode == MODE_SAVING && advancing ? transitions : 0;
    lp->counts.overruns += mode == MODE_FINAL && executed < allowed;
    throttle->effort.bytes = lp_bytes_spent(lp);
    if (transitions > 0)
        throttle->frontier = stamp_max(&lp->chains, throttle->frontier, stamp_after_deliveries(lp_stamp(lp)));
    return executed;
}

static bool execute(struct lp *lp, size_t slice) {
    const uint64_t last_byte = lp_bytes_spent(lp) + MOST_BYTES_IN_A_STEP;
    size_t left = slice;
    for (size_t executed = 0; (executed = execute_stretch(lp, left, last_byte)) > 0;)
        left -= executed;
    if (left < slice)
        throttle_mark(&lp->throttle, lp->log.end);
    tidy_queues(lp);
    return left < slice;
}

static void vote(struct lp *lp) {
    struct vote vote = {.obstacle = OBSTACLE_EVENT, .transitions = lp_transitions(lp), .undone = lp->counts.undone};
    const struct event *first = lp->course != DRAINING ? event_queue_first(&lp->queue) : NULL;
    struct stamp pending = first ? event_stamp(first) : STAMP_NEVER;
    /* A host program may yet add an input at `until`. */
    pending = lp->course != DRAINING ? earliest(lp, pending, lp->until) : pending;
    const struct halt *halt = lp->course != DRAINING ? first_halt(lp) : NULL;
    if (halt && !stamp_before(&lp->chains, &pending, &halt->bound)) {
        pending = halt->bound;
        vote.obstacle = (uint8_t)halt->obstacle;
    }
    /* After a stop every rank must be able to go back to it. */
    const bool always_saves = lp->options.model->stops || lp->options.rehearses;
    vote.horizon = always_saves ? 0 : ticks_add(pending.tick, lp->routes.least_cut_delay);
    vote.unsaved_until = MIN(lp->horizon, ticks_add(lp->throttle.frontier.tick, 1));
    vote.flags |= lp->pause_requested ? VOTE_PAUSE : 0;
    vote.flags |= is_over_budget(lp) ? VOTE_PRESSURE : 0;
    vote.flags |= lp->abort_reason.count > 0 || (lp->options.sink && lp->options.sink->broken) ? VOTE_ABORT : 0;
    mattern_vote(&lp->mattern, pending, vote);
}

/* Nothing before this can be undone. No message can arrive before the horizon, but a straggler may be here already. */
static struct stamp safe_bound(struct lp *lp) {
    const struct stamp horizon = {lp->horizon};
    const struct event *first = event_queue_first_before(&lp->queue, &horizon);
    return stamp_max(&lp->chains, lp->mattern.gvt, first ? event_stamp(first) : horizon);
}

/* Rolls back all that can be. This is safe only between a round's end and the rank's next vote. */
static void retreat(struct lp *lp) {
    const struct stamp past_gvt = stamp_after_deliveries(lp->mattern.gvt);
    rollback_retreat(lp, stamp_max(&lp->chains, past_gvt, safe_bound(lp)));
    throttle_restart(&lp->throttle, past_gvt, lp->log.end);
}

/* Whether the furthest work holds back earlier work, for want of room. */
static bool is_pinned(struct lp *lp) {
    struct stamp bound;
    struct stamp next;
    return next_stamp(lp, &bound, &next) && stamp_before(&lp->chains, &next, &lp->throttle.frontier) &&
           (throttle_allowance(&lp->throttle, false) == 0 || lp_bytes_spent(lp) >= throttle_byte_limit(&lp->throttle));
}

static void relieve_memory(struct lp *lp, const struct vote *total) {
    const bool over_budget = (total->flags & VOTE_PRESSURE) && is_over_budget(lp);
    if (over_budget || is_pinned(lp))
        retreat(lp);
    if (over_budget)
        lp_trim_memory(lp);
    lp->starved_rounds = over_budget && lp->throttle.byte_window == 0 ? lp->starved_rounds + 1 : 0;
    if (lp->starved_rounds == ROUNDS_TO_STARVE)
        lp_explain_memory(&lp->context, 0, &lp->abort_reason);
}

static void reclaim(struct lp *lp) {
    const struct stamp *gvt = &lp->mattern.gvt;
    const struct stamp safe = safe_bound(lp);
    throttle_commit(&lp->throttle, gvt, &safe);
    if (lp->throttle.settled.log_end > lp->log.floor) {
        undo_log_reclaim(&lp->log, lp->throttle.settled.log_end);
        journals_reclaim(&lp->journals, lp->log.floor);
        block_store_reclaim(&lp->context.store, lp->log.floor);
    }
    /* The other ranks' effects take two rounds to be sure of arriving, and bring chains of that age with them. */
    lp_commit_effects(lp, lp->options.transport->rank == 0 ? &lp->passed[1] : gvt);
    if (chains_want_sweep(&lp->chains)) {
        history_mark_chains(lp);
        chains_sweep(&lp->chains, lp->passed[1].tick, lp->passed[1].order);
        channels_forget_chains(&lp->channels);
    }
    lp->passed[1] = lp->passed[0];
    lp->passed[0] = *gvt;
}

static void advance_horizon(struct lp *lp, wd_time horizon) {
    wd_time *milestones = lp->milestones;
    if (lp->counts.gvt_rounds % ROUNDS_IN_A_MILESTONE == 0) {
        memmove(milestones + 1, milestones, 2 * sizeof *milestones);
        milestones[0] = lp->mattern.gvt.tick;
    }
    /* A pause waits for GVT to pass all unsaved work, so that must lie only a few rounds ahead. */
    const wd_time pace = MIN(milestones[0] - milestones[1], milestones[1] - milestones[2]);
    const wd_time furthest = ticks_add(lp->mattern.gvt.tick, MIN(pace, WD_NEVER / 8) * 8);
    lp->horizon = MAX(lp->horizon, lp->options.may_pause ? MIN(horizon, furthest) : horizon);
}

/* No rank has executed anything since it voted, so all find the same cut, and all can roll back to it. */
static void choose_cut(struct lp *lp, wd_time unsaved_until) {
    const struct stamp cut =
        stamp_max(&lp->chains, stamp_after_deliveries(lp->mattern.gvt), (struct stamp){unsaved_until});
    lp->limit = earliest(lp, cut, lp->until);
    lp->has_cut = true;
    lp->course = RUNNING;
    rollback_retreat(lp, lp->limit);
}

static void accept_gvt(struct lp *lp, const struct vote *total) {
    lp->counts.gvt_rounds++;
    lp->progress = (struct lp_progress){lp->mattern.gvt.tick, total->transitions, total->undone};
    const bool chooses_cut = lp->course == CHOOSING_CUT;
    if (!chooses_cut)
        advance_horizon(lp, total->horizon);
    throttle_tune(&lp->throttle, total->transitions, total->undone, lp->options.transport->ranks,
                  total->flags & VOTE_PRESSURE);
    reclaim(lp);
    if (total->obstacle != OBSTACLE_EVENT && !total->truncated)
        lp->halted_by = total->obstacle;
    else if (total->flags & VOTE_ABORT)
        lp->halted_by = OBSTACLE_ERROR;
    if (lp->halted_by == OBSTACLE_STOP)
        rollback_retreat(lp, lp->mattern.gvt);
    if (lp->halted_by != OBSTACLE_EVENT || !stamp_before(&lp->chains, &lp->mattern.gvt, &lp->limit)) {
        lp->course = DRAINING;
        return;
    }
    if (chooses_cut)
        choose_cut(lp, total->unsaved_until);
    else if ((total->flags & VOTE_PAUSE) && !lp->has_cut)
        lp->course = CHOOSING_CUT;
    relieve_memory(lp, total);
}

static void poll_gvt(struct lp *lp) {
    const struct vote *total = mattern_poll(&lp->mattern);
    if (total && lp->course != DRAINING) {
        accept_gvt(lp, total);
    } else if (total && !(total->flags & VOTE_ACTIVE)) {
        lp_commit_effects(lp, &lp->passed[0]);
        lp->course = FINISHED;
    }
}

enum lp_activity lp_step(struct lp *lp, size_t slice) {
    if (!lp->options.transport)
        return step_alone(lp, slice);
    stopwatch_begin_step(&lp->stopwatch);
    bool busy = receive(lp);
    stopwatch_switch(&lp->stopwatch, SPENT_GVT);
    poll_gvt(lp);
    channels_dispatch(&lp->channels);
    stopwatch_switch(&lp->stopwatch, SPENT_USEFUL);
    if (lp->course == RUNNING)
        busy |= execute(lp, slice);
    stopwatch_switch(&lp->stopwatch, SPENT_GVT);
    if (lp->course != FINISHED && !lp->mattern.reduction.running) {
        vote(lp);
        poll_gvt(lp);
    }
    channels_flush(&lp->channels);
    if (lp->course == FINISHED)
        channels_dispatch(&lp->channels);
    stopwatch_end_step(&lp->stopwatch, busy);
    return lp->course != FINISHED ? (busy ? LP_BUSY : LP_IDLE) : lp_is_paused(lp) ? LP_PAUSED : LP_ENDED;
}

void lp_request_pause(struct lp *lp) {
    lp->pause_requested = true;
}

void lp_continue(struct lp *lp) {
    lp->course = RUNNING;
    lp->pause_requested = lp->has_cut = false;
    lp->limit = lp->until;
    lp->mattern.gvt = lp->passed[0];
}
