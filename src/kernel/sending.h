/* The part of the event path that takes an output to its receivers. Only event_path.h includes it. */
#pragma once

#include "kernel/circular.h"
#include "kernel/saving.h"

/* An output while it is being sent along its paths. */
struct sending {
    const wd_message *output;
    struct payload *payload; /* NULL if its data is short */
    bool is_staged;          /* its body is among the firing's deliveries already */
    bool is_in_stride;
};

/* One path's end. */
struct destination {
    wd_time tick;
    uint32_t place, address, slot;
    uint16_t port;
};

/* Longer data takes no loop if it is copied as two halves that overlap. */
ALWAYS_INLINE void copy_inline_data(void *to, const void *from, size_t size) {
    enum { HALF = LONGEST_INLINE_DATA / 2 };
    if (size <= HALF) {
        copy_short(to, from, size);
        return;
    }
    memcpy(to, from, HALF);
    memcpy((char *)to + size - HALF, (const char *)from + size - HALF, HALF);
}

/* Field by field, since a struct that is built and then copied stalls. */
ALWAYS_INLINE void fill_in(struct message *message, enum message_kind kind, const struct lp *lp, uint64_t serial,
                           uint32_t id, const struct destination *to, size_t size) {
    message->serial = serial;
    message->id = id;
    message->port = to->port;
    message->kind = (uint16_t)kind;
    message->sender = lp->context.atomic->place;
    message->slot = to->slot;
    message->size = (uint32_t)size;
}

ALWAYS_INLINE void send_remote(struct lp *lp, const wd_message *output, bool is_multicast, const struct destination *to,
                               uint64_t order, uint64_t serial, uint32_t id) {
    const uint32_t rank = to->address & ~ADDRESS_REMOTE;
    lp->execution.bytes_sent += sizeof(struct item) + body_size(output->size);
    lp->execution.remote_messages++;
    mattern_send(&lp->mattern, &(struct stamp){to->tick, order, serial});
    struct further_receiver *further = is_multicast ? channels_join_item(&lp->channels, rank, order, serial, id) : NULL;
    if (further) {
        further->tick = to->tick;
        further->place = to->place;
        further->slot = to->slot;
        further->port = to->port;
        return;
    }
    struct message *message = channels_add(&lp->channels, rank, to->tick, order, output->size);
    if (is_multicast)
        channels_open_item(&lp->channels, rank, message);
    fill_in(message, MESSAGE_INPUT, lp, serial, id, to, output->size);
    message->receiver_place = to->place;
    copy_short(message + 1, output->data, output->size);
}

/* Out of line, which leaves the registers to the loop over an output's paths. */
static NEVER_INLINE void send_remote_of_several(struct lp *lp, const wd_message *output, const struct route *path,
                                                wd_time tick, uint32_t address, uint64_t serial) {
    const uint32_t sender = lp->context.atomic->place;
    send_remote(lp, output, true, &(struct destination){tick, sender + path->place, address, path->slot, path->port},
                tick != lp->context.now ? order_delayed(sender) : lp->execution.order, serial,
                lp->execution.next_id - 1);
}

/* Sends an output along one path. `one_of_several` is that path, if there are others. */
ALWAYS_INLINE void send_along(struct lp *lp, enum mode mode, struct sending *sending, const struct destination *to,
                              const struct route *one_of_several) {
    struct execution *execution = &lp->execution;
    struct deliveries *deliveries = &execution->deliveries;
    struct atomic *sender = lp->context.atomic;
    const bool is_delayed = to->tick != lp->context.now;
    const uint64_t order = is_delayed ? order_delayed(sender->place) : execution->order;
    const uint64_t serial = is_delayed ? sender->progress.sent++ : ++deliveries->last_serial;
    const uint32_t id = mode == MODE_SEQUENTIAL ? 0 : execution->next_id++;
    const size_t size = sending->output->size;
    /* Knowing this, the compiler drops the checks for long data below. */
    if (!sending->payload && size > LONGEST_INLINE_DATA)
        __builtin_unreachable();
    if (mode == MODE_SAVING || (mode == MODE_BORDER && lp->context.undo))
        history_note_send(&lp->history, to->tick, serial, id, to->place);
    if (mode != MODE_SEQUENTIAL && (to->address & ADDRESS_REMOTE)) {
        if (one_of_several)
            send_remote_of_several(lp, sending->output, one_of_several, to->tick, to->address, serial);
        else
            send_remote(lp, sending->output, false, to, order, serial, id);
        return;
    }

    const size_t carried = sending->payload ? sizeof sending->payload : size;
    struct message *message = NULL;
    enum message_kind kind = MESSAGE_INPUT;
    if (is_delayed) {
        /* A delivery is gone by the end of its event, so only these can pile up. */
        execution->bytes_sent += sizeof(struct item) + carried;
        message = pool_take(&lp->pending.messages, message_room(carried));
    } else {
        if (deliveries->messages.count < MOST_DELIVERIES_TO_PREFETCH * sizeof *message)
            population_prefetch(&lp->population, population_at(&lp->population, to->address));
        if (sending->is_staged)
            kind = MESSAGE_REPEATED_INPUT;
        sending->is_staged = true;
        const size_t room = kind == MESSAGE_INPUT ? ROUND_UP(carried, ATOMIC_ALIGNMENT) : 0;
        message = bytes_extend(&deliveries->messages, sizeof *message + room);
    }
    fill_in(message, kind, lp, serial, id, to, size);
    message->receiver = to->address;
    if (kind == MESSAGE_REPEATED_INPUT)
        return;
    if (sending->payload)
        *(struct payload **)(message + 1) = sending->payload;
    else
        copy_inline_data(message + 1, sending->output->data, size);
    if (!is_delayed)
        return;
    if (sending->payload)
        sending->payload->holders++;
    if (sending->is_in_stride)
        event_queue_push_filed(&lp->pending.queue, (struct event){to->tick, order, (char *)message});
    else
        pending_add(&lp->pending, to->tick, order, message);
}

ALWAYS_INLINE struct destination end_of_single(struct lp *lp, const struct route *path, wd_time delay) {
    const uint32_t sender = lp->context.atomic->place;
    return (struct destination){context_arrival(&lp->context, delay, path->delay), sender + path->place,
                                route_address(path, &lp->population, sender), path->slot, path->port};
}

ALWAYS_INLINE bool leads_to_bag(const struct lp *lp, const struct route *path, uint32_t sender) {
    return path->delay == 0 && lp->bags.newest[sender + path->place] != LINK_NO_BAG;
}

/* Writes one letter for as many paths from the first on as it can serve, and returns the path after them. The bags must
 * have room. `are_alike` says that the paths differ only in their receivers, and in slots that rise by one or not at
 * all. */
ALWAYS_INLINE const struct route *post_letter(struct lp *lp, enum mode mode, const wd_message *output, size_t size,
                                              const struct route *first, const struct route *end, bool are_alike) {
    struct bags *bags = &lp->bags;
    struct execution *execution = &lp->execution;
    const uint32_t sender = lp->context.atomic->place;
    const struct letter_postmark postmark = {execution->order, execution->deliveries.last_serial + 1,
                                             execution->next_id};
    struct letter *letter = bags_begin_letter(bags, mode == MODE_SEQUENTIAL ? NULL : &postmark, output->data, size);
    letter->sender = sender;
    letter->slot = first->slot;
    letter->port = first->port;
    letter->slot_step = end[-1].slot != first->slot;

    uint32_t *const newest = bags->newest;
    uint32_t *mover = bags->movers.items + bags->movers.count;
    const uint32_t link = bags_link_to(bags, letter);
    const struct route *path = first;
    uint32_t position = 0;
    do {
        const uint32_t place = sender + path->place;
        const uint32_t previous = newest[place];
        if (!are_alike && UNLIKELY(previous == LINK_NO_BAG || path->delay != 0 || path->port != first->port ||
                                   path->slot != first->slot + position * letter->slot_step))
            break;
        letter_links(letter)[position] = previous;
        if (mode == MODE_BORDER && lp->context.undo)
            history_note_send(&lp->history, lp->context.now, postmark.serial + position, postmark.id + position, place);
        newest[place] = link + position++;
        *mover = place;
        mover += previous == LINK_IDLE;
    } while (++path < end);
    bags->movers.count = (size_t)(mover - bags->movers.items);
    bags_end_letter(bags, letter, position);
    if (mode != MODE_SEQUENTIAL) {
        execution->deliveries.last_serial += position;
        execution->next_id += position;
    }
    return path;
}

/* Whether all the receivers are Parallel, and on this rank. */
ALWAYS_INLINE bool all_have_bags(const struct lp *lp, const struct atomic *sender, const struct port_routes *port) {
    const struct route *const first = routes_of_port(port);
    const struct route *const end = first + port->singles;
    /* The routes are in order of their places. */
    if (lp->bags.spacing.size > 0 && first != end) {
        const uint32_t offset = sender->place - lp->bags.spacing.first_place;
        return offset + first->place < lp->bags.owners && offset + end[-1].place < lp->bags.owners;
    }
    for (const struct route *path = first; path < end; path++)
        if (UNLIKELY(lp->bags.newest[sender->place + path->place] == LINK_NO_BAG))
            return false;
    return true;
}

/* Has no delay, and overtakes no earlier output that waits among the deliveries. */
ALWAYS_INLINE bool is_plain(const struct lp *lp, const wd_message *output, wd_time delay) {
    return ((uint64_t)delay | output->index | lp->execution.deliveries.messages.count) == 0;
}

/* False, with nothing done, for an output that is not for latches of this rank alone. Notes are read backwards, so a
 * sender's second one would be overwritten by its first. */
ALWAYS_INLINE bool note_for_latches(struct lp *lp, enum mode mode, const wd_message *output, wd_time delay) {
    struct execution *execution = &lp->execution;
    const struct atomic *sender = lp->context.atomic;
    const struct port_routes *port = &sender->routes[output->port];
    if (UNLIKELY(!is_plain(lp, output, delay) || port->latch_size == 0 || port->latch_size != output->size ||
                 (lp->latches.last_sender == sender->place && latches_are_due(&lp->latches))))
        return false;
    if (mode != MODE_SEQUENTIAL && !all_have_bags(lp, sender, port))
        return false;
    const struct letter_postmark postmark = {execution->order, execution->deliveries.last_serial + 1,
                                             execution->next_id};
    latches_add_note(&lp->latches, mode == MODE_SEQUENTIAL ? NULL : &postmark,
                     &(struct latch_note){port, sender->place, (uint32_t)lp->bags.letters.count}, output->data);
    if (mode != MODE_SEQUENTIAL) {
        execution->deliveries.last_serial += port->singles;
        execution->next_id += port->singles;
    }
    return true;
}

/* The usual output of a Parallel atomic is short, has no delay, and leads to a few bags of this rank that one letter
 * can serve. False, with nothing done, for any other. */
ALWAYS_INLINE bool post_plain_output(struct lp *lp, enum mode mode, const wd_message *output, wd_time delay) {
    const struct atomic *sender = lp->context.atomic;
    const struct port_routes *port = &sender->routes[output->port];
    const size_t size = output->size;
    if (UNLIKELY(!is_plain(lp, output, delay) || !port->are_alike || size > LONGEST_INLINE_DATA ||
                 !bags_have_room(&lp->bags)))
        return false;
    if (!lp->bags.are_all_here && !all_have_bags(lp, sender, port))
        return false;
    const struct route *const first = routes_of_port(port);
    const struct route *const end = first + port->singles;
    /* A note for latches may have to be inserted before this message, which a shared link would not allow. */
    if (mode == MODE_SEQUENTIAL && port->singles > FEW_RECEIVERS && first->slot == end[-1].slot &&
        !latches_are_due(&lp->latches))
        circular_post(lp, output);
    else if (port->singles > LETTER_RECEIVERS)
        return false;
    else if (LIKELY(first != end))
        post_letter(lp, mode, output, size, first, end, true);
    return true;
}

/* The same for the commonest of all, which has one receiver and a few words of data. It needs far fewer registers. */
ALWAYS_INLINE bool post_single_output(struct lp *lp, enum mode mode, const wd_message *output, wd_time delay) {
    const struct atomic *sender = lp->context.atomic;
    const struct port_routes *port = &sender->routes[output->port];
    if (!port->has_one_neighbour ||
        UNLIKELY(!is_plain(lp, output, delay) || output->size > ATOMIC_ALIGNMENT || !bags_have_room(&lp->bags)))
        return false;
    const struct route *const path = routes_of_port(port);
    if (UNLIKELY(lp->bags.newest[sender->place + path->place] == LINK_NO_BAG))
        return false;
    post_letter(lp, mode, output, output->size, path, path + 1, true);
    return true;
}

/* With `posts`, the output goes straight into the bags of this rank's Parallel receivers. */
ALWAYS_INLINE void send_along_paths(struct lp *lp, enum mode mode, bool posts, const wd_message *output,
                                    struct payload *payload, wd_time delay) {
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
        const uint32_t place = path->place + steps * path->place_step;
        const struct destination to = {context_arrival(ctx, delay, path->delay), place,
                                       population_address(&lp->population, place), path->slot + steps * path->slot_step,
                                       path->port};
        send_along(lp, mode, &(struct sending){output, payload}, &to, NULL);
        return;
    }
    const struct route_span span = routes_find(&lp->routes, sender, output);
    if (UNLIKELY(span.first == span.end) && (output->index != 0 || port->is_array))
        routes_require_exit(ctx, output);
    if (!posts && LIKELY(span.end - span.first == 1)) {
        const struct destination to = end_of_single(lp, span.first, delay);
        send_along(lp, mode, &(struct sending){output, payload}, &to, NULL);
        return;
    }
    bytes *staged = &lp->execution.deliveries.messages;
    if (!posts)
        VECTOR_RESERVE(*staged, staged->count + (size_t)(span.end - span.first + 1) * sizeof(struct message));
    struct sending sending = {output, payload};
    if (mode != MODE_SEQUENTIAL)
        channels_begin_multicast(&lp->channels);
    if (mode != MODE_SEQUENTIAL && UNLIKELY((size_t)(span.end - span.first) >= lp->beacons.least_receivers))
        beacons_note_broadcast(lp, sender);
    for (const struct route *path = span.first; path < span.end;) {
        if (posts && LIKELY(leads_to_bag(lp, path, sender->place))) {
            if (!bags_have_room(&lp->bags) && !bags_make_room(lp))
                return;
            const struct route *const end = MIN(span.end, path + LETTER_RECEIVERS);
            path = port->are_alike && lp->bags.are_all_here
                       ? post_letter(lp, mode, output, output->size, path, end, true)
                       : post_letter(lp, mode, output, output->size, path, end, false);
            continue;
        }
        const struct destination to = end_of_single(lp, path, delay);
        send_along(lp, mode, &sending, &to, path++);
    }
}

static NEVER_INLINE void send_payload(struct lp *lp, const wd_message *output, wd_time delay) {
    struct execution *execution = &lp->execution;
    struct payload *payload = payload_new(&lp->pending.messages, output->data, output->size);
    VECTOR_PUSH(execution->deliveries.payloads) = payload;
    execution->bytes_sent += output->size;
    send_along_paths(lp, execution->slice.mode, false, output, payload, delay);
}

/* After a firing's last delivery. */
static NEVER_INLINE void release_payloads(struct lp *lp) {
    struct deliveries *deliveries = &lp->execution.deliveries;
    while (deliveries->payloads.count > 0)
        payload_release(&lp->pending.messages, deliveries->payloads.items[--deliveries->payloads.count]);
}

ALWAYS_INLINE void send_output(wd_context *ctx, enum mode mode, bool posts, const wd_message *output, wd_time delay) {
    if (needs_payload(output->size))
        send_payload(lp_of(ctx), output, delay);
    else
        send_along_paths(lp_of(ctx), mode, posts, output, NULL, delay);
}

/* In a stride, every path has a delay, and the usual output has one path. This needs far fewer registers than
 * send_output. False, with nothing done, for any other output. */
ALWAYS_INLINE bool send_along_link(struct lp *lp, enum mode mode, const wd_message *output, wd_time delay) {
    const struct port_routes *port = &lp->context.atomic->routes[output->port];
    if (UNLIKELY(!port->is_one_to_one || output->index >= port->singles || needs_payload(output->size)))
        return false;
    const struct route *path = routes_of_port(port) + output->index;
    const uint64_t span = (uint64_t)delay + (uint64_t)path->delay;
    /* With these two known, the compiler finds no call below but the last. */
    if (UNLIKELY(is_either_large(span, (uint64_t)lp->context.now + span) ||
                 !pool_has_spare(&lp->pending.messages, message_room(output->size))))
        return false;
    const struct destination to = end_of_single(lp, path, delay);
    if (to.tick == lp->context.now)
        __builtin_unreachable();
    send_along(lp, mode, &(struct sending){output, .is_in_stride = true}, &to, NULL);
    return true;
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
