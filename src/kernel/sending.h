/* The part of the event path that takes an output to its receivers. Only execution.c includes it. */
#pragma once

#include "kernel/saving.h"

enum { MOST_DELIVERIES_TO_PREFETCH = 1024 };

/* An output while it is being sent along its paths. */
struct sending {
    const wd_message *output;
    struct payload *payload; /* NULL if its data is short */
    bool is_multicast;       /* it has several paths */
    bool is_staged;          /* its body is among the firing's deliveries already */
};

/* Sends an output along one path. The arguments are scalars, since a struct that is built and then copied stalls. */
ALWAYS_INLINE void send_along(struct lp *lp, enum mode mode, struct sending *sending, wd_time tick, uint32_t place,
                              uint16_t port, uint32_t slot) {
    struct execution *execution = &lp->execution;
    struct deliveries *deliveries = &execution->deliveries;
    struct atomic *sender = lp->context.atomic;
    const bool is_delayed = tick != lp->context.now;
    const uint64_t order = is_delayed ? order_delayed(sender->place) : execution->order;
    const uint64_t serial = is_delayed ? sender->progress.sent++ : ++deliveries->last_serial;
    const uint32_t id = mode == MODE_SEQUENTIAL ? 0 : execution->next_id++;
    const uint32_t address = population_address(&lp->population, place);
    const size_t size = sending->output->size;
    /* Knowing this, the compiler drops the checks for long data below. */
    if (!sending->payload && size > LONGEST_INLINE_DATA)
        __builtin_unreachable();
    if (mode == MODE_SAVING || (mode == MODE_BORDER && lp->context.undo))
        history_note_send(&lp->history, tick, serial, id, place);
    const size_t carried = sending->payload ? sizeof sending->payload : size;

    struct message *message = NULL;
    enum message_kind kind = MESSAGE_INPUT;
    const bool is_remote = mode != MODE_SEQUENTIAL && (address & ADDRESS_REMOTE);
    /* A delivery is gone by the end of its event, so only the others can pile up. */
    if (is_remote || is_delayed)
        execution->bytes_sent += sizeof(struct item) + carried;
    if (is_remote) {
        const uint32_t rank = address & ~ADDRESS_REMOTE;
        execution->remote_messages++;
        mattern_send(&lp->mattern, &(struct stamp){tick, order, serial});
        if (sending->is_multicast && channels_join_item(&lp->channels, rank, &(struct stamp){tick, order, serial}, id,
                                                        (struct further_receiver){tick, place, slot, .port = port}))
            return;
        message = channels_add(&lp->channels, rank, tick, order, size);
        if (sending->is_multicast)
            channels_open_item(&lp->channels, rank, message);
    } else if (is_delayed) {
        message = pool_take(&lp->pending.messages, sizeof *message + carried);
    } else {
        if (deliveries->messages.count < MOST_DELIVERIES_TO_PREFETCH * sizeof *message)
            population_prefetch(&lp->population, population_at(&lp->population, address));
        if (sending->is_staged)
            kind = MESSAGE_REPEATED_INPUT;
        sending->is_staged = true;
        const size_t room = kind == MESSAGE_INPUT ? ROUND_UP(carried, ATOMIC_ALIGNMENT) : 0;
        message = bytes_extend(&deliveries->messages, sizeof *message + room);
    }
    message->serial = serial;
    message->id = id;
    message->port = port;
    message->kind = (uint16_t)kind;
    if (is_remote)
        message->receiver_place = place;
    else
        message->receiver = address;
    message->sender = sender->place;
    message->slot = slot;
    message->size = (uint32_t)size;
    if (kind == MESSAGE_REPEATED_INPUT)
        return;
    if (is_remote || !sending->payload)
        copy_short(message + 1, sending->output->data, size);
    else
        *(struct payload **)(message + 1) = sending->payload;
    if (is_remote || !is_delayed)
        return;
    if (sending->payload)
        sending->payload->holders++;
    pending_add(&lp->pending, tick, order, message);
}

ALWAYS_INLINE void send_along_paths(struct lp *lp, enum mode mode, const wd_message *output, struct payload *payload,
                                    wd_time delay) {
    wd_context *ctx = &lp->context;
    const struct atomic *sender = ctx->atomic;
    const struct port_routes *port = &sender->routes[output->port];
    if (port->singles == 0 && port->ranged == 1) {
        const struct route *path = routes_of_port(port);
        const uint32_t steps = output->index - path->first_slot;
        if (UNLIKELY(steps >= path->slots)) {
            routes_require_exit(ctx, output);
            return;
        }
        send_along(lp, mode, &(struct sending){output, payload}, context_arrival(ctx, delay, path->delay),
                   path->place + steps * path->place_step, path->port, path->slot + steps * path->slot_step);
        return;
    }
    const struct route_span span = routes_find(&lp->routes, sender, output);
    if (UNLIKELY(span.first == span.end) && (output->index != 0 || port->is_array))
        routes_require_exit(ctx, output);
    if (LIKELY(span.end - span.first == 1)) {
        const struct route *path = span.first;
        send_along(lp, mode, &(struct sending){output, payload}, context_arrival(ctx, delay, path->delay),
                   sender->place + path->place, path->port, path->slot);
        return;
    }
    bytes *staged = &lp->execution.deliveries.messages;
    VECTOR_RESERVE(*staged, staged->count + (size_t)(span.end - span.first + 1) * sizeof(struct message));
    struct sending sending = {output, payload, mode != MODE_SEQUENTIAL};
    if (sending.is_multicast)
        channels_begin_multicast(&lp->channels);
    for (const struct route *path = span.first; path < span.end; path++)
        send_along(lp, mode, &sending, context_arrival(ctx, delay, path->delay), sender->place + path->place,
                   path->port, path->slot);
}

static NEVER_INLINE void send_payload(struct lp *lp, const wd_message *output, wd_time delay) {
    struct execution *execution = &lp->execution;
    struct payload *payload = payload_new(&lp->pending.messages, output->data, output->size);
    VECTOR_PUSH(execution->deliveries.payloads) = payload;
    execution->bytes_sent += output->size;
    send_along_paths(lp, execution->slice.mode, output, payload, delay);
}

/* After a firing's last delivery. */
static NEVER_INLINE void release_payloads(struct lp *lp) {
    struct deliveries *deliveries = &lp->execution.deliveries;
    while (deliveries->payloads.count > 0)
        payload_release(&lp->pending.messages, deliveries->payloads.items[--deliveries->payloads.count]);
}

ALWAYS_INLINE void send_output(wd_context *ctx, enum mode mode, const wd_message *output, wd_time delay) {
    if (needs_payload(output->size))
        send_payload(lp_of(ctx), output, delay);
    else
        send_along_paths(lp_of(ctx), mode, output, NULL, delay);
}

/* NULL after the last. Its body is then the deliveries' `body`. */
ALWAYS_INLINE const struct message *next_delivery(struct deliveries *deliveries) {
    if (deliveries->next == deliveries->messages.count) {
        deliveries->messages.count = deliveries->next = 0;
        return NULL;
    }
    const struct message *message = (const struct message *)(deliveries->messages.items + deliveries->next);
    /* These compile to conditional moves, where a branch would often be mispredicted. */
    const bool repeats = message->kind == MESSAGE_REPEATED_INPUT;
    deliveries->body = repeats ? deliveries->body : message + 1;
    deliveries->next += repeats ? sizeof *message : ROUND_UP(message_bytes(message), ATOMIC_ALIGNMENT);
    return message;
}
