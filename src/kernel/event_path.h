/* What one event does: a firing, or the delivery of an input. execution.c and parallel.c each build their loops from
 * this. `has_bags` is a constant, which is true for a model with Parallel atomics. */
#pragma once

#include "kernel/multicast.h"
#include "kernel/prefetch.h"
#include "kernel/sending.h"

/* Applies the stamp rule after a transition. `was` is the unit's next firing before it, or -1 if it has just fired.
 * Returns whether that firing has moved. */
ALWAYS_INLINE bool restamp(struct lp *lp, enum mode mode, struct atomic *unit, struct atomic *atomic, wd_time was) {
    const wd_time now = lp->context.now;
    if (UNLIKELY(unit != atomic))
        select_groups_update(&lp->groups, atomic);
    if (unit->progress.next == was)
        return false;
    if (mode != MODE_SEQUENTIAL)
        unit->progress.next_order = unit->progress.next == now
                                        ? chains_wake(&lp->chains, now, lp->execution.order, unit->place)
                                        : order_alone(unit->place);
    return true;
}

/* Whether the unit's next transition is saved. */
ALWAYS_INLINE bool begin_saving(struct lp *lp, enum mode mode, struct atomic *unit) {
    if (mode != MODE_BORDER)
        return mode == MODE_SAVING;
    const bool saves = UNLIKELY(!unit->is_interior);
    if (!saves)
        unit->last_order = lp->execution.order;
    lp->context.undo = saves ? &lp->history.log : NULL;
    return saves;
}

/* For an input behind the rank's frontier. False if it is not to be delivered. */
ALWAYS_INLINE bool admit_late_input(struct lp *lp, struct atomic *unit, struct atomic *atomic,
                                    const struct message *message, const void *data) {
    if (LIKELY(unit->progress.last < lp->context.now && !unit->is_parallel))
        return true;
    const struct stamp stamp = stamp_of_taking(unit, lp_stamp(lp));
    if (unit->is_interior && interior_has_passed(lp, unit, &stamp)) {
        interior_note_reached(lp, unit);
        fallback_breach(lp);
        return false;
    }
    return !history_reaches(lp, unit, &stamp) || rollback_admit(lp, atomic, message, data);
}

ALWAYS_INLINE void put_in_bag(struct lp *lp, enum mode mode, struct atomic *atomic, const struct message *message,
                              const void *body) {
    lp->execution.serial = message->serial;
    if (mode == MODE_SEQUENTIAL || lp->execution.slice.is_advancing ||
        admit_late_input(lp, atomic, atomic, message, body_data(body, message->size)))
        bags_add(lp, atomic, message, body);
}

/* Runs a Classic atomic's external transition. Returns whether its unit's next firing has moved. */
ALWAYS_INLINE bool take_input(struct lp *lp, enum mode mode, struct atomic *unit, struct atomic *atomic,
                              const struct message *message, const void *body) {
    const void *data = body_data(body, message->size);
    const bool saves = begin_saving(lp, mode, unit);
    if (saves)
        history_open(lp, unit, atomic, true, message, body);
    else if (mode == MODE_FINAL)
        history_pass(lp, atomic, message, data);
    lp->execution.transitions[TRANSITION_EXTERNAL]++;
    const wd_time was = unit->progress.next;
    const wd_message input = {message->port, message->slot, data, message->size};
    transition_external(&lp->context, atomic, &input, message->sender);
    if (saves)
        history_close(lp);
    return restamp(lp, mode, unit, atomic, was);
}

/* Runs an external transition, or fills a bag. Returns the receiver's unit if its next firing has moved and must be
 * queued. */
ALWAYS_INLINE struct atomic *deliver(struct lp *lp, enum mode mode, bool has_bags, struct atomic *atomic,
                                     const struct message *message, const void *body) {
    if (has_bags && atomic->is_parallel) {
        put_in_bag(lp, mode, atomic, message, body);
        return NULL;
    }
    struct execution *execution = &lp->execution;
    struct atomic *unit = unit_of(&lp->groups, atomic);
    if (mode != MODE_SEQUENTIAL) {
        execution->serial = message->serial;
        if (!execution->slice.is_advancing &&
            !admit_late_input(lp, unit, atomic, message, body_data(body, message->size)))
            return NULL;
        assert(!history_reaches(lp, unit, (struct stamp[]){lp_stamp(lp)}) &&
               "a unit's history is in order, with no stamp twice");
    }
    return take_input(lp, mode, unit, atomic, message, body) ? unit : NULL;
}

/* On one rank, firings come in order, so one chain can follow them all. Returns its new length. */
ALWAYS_INLINE uint64_t extend_chain(struct execution *execution, wd_time now, uint32_t place) {
    struct chain_step *steps = execution->chain.items;
    if (execution->chain_tick != now) {
        execution->chain_tick = now;
        execution->chain.count = 2;
        steps[1] = (struct chain_step){place, 1};
        return 1;
    }
    size_t last = execution->chain.count - 1;
    while (steps[last].place < place)
        last--;
    const struct chain_step step = {place, steps[last].length + 1};
    execution->chain.count = last + (steps[last].place != place);
    VECTOR_PUSH(execution->chain) = step;
    return step.length;
}

/* The firings near the limit of a chain are reported, so that the error can name the atomics in the loop. */
static COLD void note_long_chain(struct lp *lp, struct atomic *unit, struct atomic *atomic, uint64_t length) {
    wd_context *ctx = &lp->context;
    struct execution *execution = &lp->execution;
    execution->longest_chain = MIN(MAX(execution->longest_chain, length), execution->deep_chain - 1);
    /* A cascade can carry a rollback any distance, and the run could not pause inside it. */
    if (length > DEEP_CHAIN && interior_exists(&lp->interior))
        fallback_breach(lp);
    if (length > lp->options.max_chain) {
        ctx->atomic = population_find(&lp->population, unit->place);
        effects_emit(ctx, EFFECT_CHAIN_LIMIT, NULL, 0);
        longjmp(ctx->escape, ESCAPE_FAILED);
    }
    ctx->atomic = atomic;
    if (atomic && length >= execution->deep_chain)
        effects_emit(ctx, EFFECT_DEEP_FIRING, NULL, 0);
}

/* An output with no delay reaches an atomic of this rank by a plain call, and never enters the queue. */
ALWAYS_INLINE void deliver_outputs(struct lp *lp, enum mode mode, bool has_bags) {
    struct execution *execution = &lp->execution;
    struct deliveries *deliveries = &execution->deliveries;
    if (UNLIKELY(deliveries->last_serial > MOST_DELIVERIES_TO_PREFETCH))
        event_queue_expect(&lp->pending.queue, deliveries->last_serial);
    for (const struct message *message = NULL; (message = next_delivery(deliveries));) {
        struct atomic *receiver = population_at(&lp->population, message->receiver);
        if (receiver->blocks)
            prefetch_start(receiver->blocks);
        struct atomic *moved = deliver(lp, mode, has_bags, receiver, message, deliveries->body);
        if (moved)
            pending_schedule(&lp->pending, moved, lp->context.now);
    }
}

/* Returns the length of the firing's chain. */
ALWAYS_INLINE uint64_t begin_firing(struct lp *lp, enum mode mode, bool has_bags, const struct atomic *unit) {
    struct execution *execution = &lp->execution;
    execution->order = unit->progress.next_order;
    execution->serial = execution->deliveries.last_serial = 0;
    if (mode == MODE_SEQUENTIAL)
        return extend_chain(execution, lp->context.now, unit->place);
    return (has_bags ? chains_length_with_rounds : chains_length)(&lp->chains, execution->order);
}

ALWAYS_INLINE void fire(struct lp *lp, enum mode mode, bool has_bags, struct atomic *unit, bool follows_input) {
    wd_context *ctx = &lp->context;
    struct execution *execution = &lp->execution;
    const uint64_t length = begin_firing(lp, mode, has_bags, unit);
    struct atomic *atomic = unit;
    struct selection selection = {0};
    if (UNLIKELY(unit->group)) {
        selection = select_groups_select(&lp->groups, unit);
        atomic = population_find(&lp->population, selection.place);
    }
    const bool saves = begin_saving(lp, mode, unit);
    if (saves && !(follows_input && history_join(&lp->history, unit)))
        history_open(lp, unit, atomic, false, NULL, NULL);
    else if (mode == MODE_FINAL)
        history_pass(lp, atomic, NULL, NULL);
    execution->transitions[TRANSITION_INTERNAL]++;
    if (UNLIKELY(length > execution->longest_chain))
        note_long_chain(lp, unit, selection.mistaken ? NULL : atomic, length);
    if (UNLIKELY(selection.mistaken)) {
        ctx->atomic = population_find(&lp->population, unit->place);
        context_fail_select(ctx, selection.mistaken, selection.place, selection.child);
    }
    transition_output(ctx, atomic);
    transition_internal(ctx, atomic);
    restamp(lp, mode, unit, atomic, -1);
    if (saves)
        history_close(lp);
}

/* After a firing, or a multicast from another rank. */
ALWAYS_INLINE void finish_deliveries(struct lp *lp, enum mode mode, bool has_bags) {
    struct execution *execution = &lp->execution;
    /* Deliveries count towards the slice, or wide fan-out would overrun every limit. */
    execution->slice.events -= MIN(execution->slice.events, execution->deliveries.last_serial);
    if (execution->deliveries.messages.count > 0)
        deliver_outputs(lp, mode, has_bags);
    if (UNLIKELY(execution->deliveries.payloads.count > 0))
        release_payloads(lp);
}

/* These two take an event that has left the queue, and return the unit that fires now, or NULL. */
ALWAYS_INLINE struct atomic *take_firing(struct lp *lp, const struct event *event) {
    /* A firing that was woken in this instant was put in front of the queue, and has brought nothing else nearer. */
    if (event->tick != lp->context.now || firing_is_tracked(event))
        prefetch_ahead(lp);
    if (!pending_take_firing(&lp->pending, event))
        return NULL;
    lp->context.now = event->tick;
    return event_unit(event);
}

ALWAYS_INLINE struct atomic *take_message(struct lp *lp, enum mode mode, bool has_bags, const struct event *event) {
    struct execution *execution = &lp->execution;
    prefetch_ahead(lp);
    struct message *message = execution->held = event_message(event);
    struct atomic *receiver = population_at(&lp->population, message->receiver);
    struct atomic *moved = NULL;
    /* The copy lets the event itself stay in registers. */
    if (mode == MODE_SEQUENTIAL || !rollback_concerns(receiver) ||
        !rollback_absorb(lp, &(struct event){event->tick, event->order, event->subject})) {
        lp->context.now = event->tick;
        execution->order = event->order;
        execution->serial = message->serial;
        moved = deliver(lp, mode, has_bags, receiver, message, message + 1);
    }
    execution->held = NULL;
    message_free(&lp->pending.messages, message);
    if (!moved)
        return NULL;
    /* A firing that is next anyway skips the queue. */
    if (moved->progress.next == event->tick && event->tick < execution->slice.bound.tick &&
        execution->slice.events > 0 && event_queue_is_clear_through(&lp->pending.queue, event->tick)) {
        execution->slice.events--;
        return moved;
    }
    pending_schedule(&lp->pending, moved, event->tick);
    return NULL;
}

/* Executes an event that has left the queue, unless it is the firing of a Parallel atomic. */
ALWAYS_INLINE void execute_event(struct lp *lp, enum mode mode, bool has_bags, const struct event *event) {
    if (mode != MODE_SEQUENTIAL && !event_is_firing(event) &&
        UNLIKELY(event_message(event)->kind == MESSAGE_MULTICAST)) {
        prefetch_ahead(lp);
        lp->context.now = event->tick;
        lp->execution.order = event->order;
        multicast_unpack(lp, &(struct event){event->tick, event->order, event->subject});
    } else {
        struct atomic *unit = event_is_firing(event) ? take_firing(lp, event) : take_message(lp, mode, has_bags, event);
        if (!unit)
            return;
        fire(lp, mode, has_bags, unit, !event_is_firing(event));
        pending_schedule(&lp->pending, unit, lp->context.now);
    }
    finish_deliveries(lp, mode, has_bags);
}

/* Without saving, containers hold no more than the model needs, and only what is sent can pile up. This is the slice's
 * limit for that. */
ALWAYS_INLINE uint64_t slice_last_sent_byte(const struct lp *lp) {
    return lp->execution.slice.last_byte - (lp_bytes_spent(lp) - lp->execution.bytes_sent);
}

ALWAYS_INLINE bool slice_has_room(const struct lp *lp, enum mode mode, uint64_t last_sent_byte) {
    const struct execution *execution = &lp->execution;
    return execution->slice.events > 0 && (mode >= MODE_SAVING ? lp_bytes_spent(lp) < execution->slice.last_byte
                                                               : execution->bytes_sent < last_sent_byte);
}
