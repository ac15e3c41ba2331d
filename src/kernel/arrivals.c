#include "kernel/arrivals.h"

#include "kernel/multicast.h"
#include "kernel/prefetch.h"

#include <stdio.h>

/* Fewer wait apart, since the queue then prefetches each. So do delayed inputs, whose delays may differ. */
enum { LEAST_RECEIVERS_IN_ONE_EVENT = 6 };

/* This is checked even in a release, since the result would be silently wrong. */
static COLD NORETURN void fail_below_gvt(void) {
    (void)fputs("warpdevs: internal error: a message arrived below GVT\n", stderr);
    abort();
}

ALWAYS_INLINE void require_in_time(const struct lp *lp, const struct stamp *stamp) {
    if (UNLIKELY(stamp->tick < lp->horizon.tick || stamp_before(&lp->chains, stamp, &lp->mattern.gvt)))
        fail_below_gvt();
}

/* Copies an item's message. It is changed in place, since a load that spans several recent
 * stores has to wait for them. */
ALWAYS_INLINE struct message *copy_input(struct lp *lp, const struct item *item, const void *body) {
    struct message *input = pool_take(&lp->pending.messages, message_room(body_size(item->message.size)));
    *input = item->message;
    body_copy(input + 1, body, item->message.size);
    input->kind = MESSAGE_INPUT;
    input->receiver = population_address(&lp->population, item->message.receiver_place);
    assert(!(input->receiver & ADDRESS_REMOTE) && "a message goes to its receiver's rank");
    return input;
}

/* A straggler is only queued here. It rolls its receiver back when it comes up. */
ALWAYS_INLINE void queue_input(struct lp *lp, wd_time tick, uint64_t order, struct message *input) {
    require_in_time(lp, &(struct stamp){tick, order, input->serial});
    /* The first few may come up before the queue has looked ahead to them. */
    if (tick <= lp->pending.queue.near_until && lp->pending.queue.newcomers.count < AHEAD_FOR_SUBJECT)
        population_prefetch(&lp->population, population_at(&lp->population, input->receiver));
    event_queue_offer(&lp->pending.queue, (struct event){tick, order, (char *)input});
}

static void queue_multicast(struct lp *lp, const struct item *item, uint64_t order,
                            const struct further_receivers *others, const void *body) {
    lp_note(lp, needs_payload(item->message.size) ? MECHANISM_SHARED_PAYLOAD : MECHANISM_MULTICAST);
    if ((order & ORDER_FIRING) && 1 + others->count >= lp_many(lp, LEAST_RECEIVERS_IN_ONE_EVENT)) {
        struct message *multicast = multicast_new(&lp->pending.messages, &item->message, body, others);
        multicast->receiver = population_address(&lp->population, item->message.receiver_place);
        queue_input(lp, item->tick, order, multicast);
        return;
    }
    queue_input(lp, item->tick, order, copy_input(lp, item, body));
    for (const struct further_receiver *each = others->items; each < others->items + others->count; each++) {
        struct message *input = copy_input(lp, item, body);
        further_receiver_apply(each, &lp->population, input);
        queue_input(lp, each->tick, order, input);
    }
}

static void take_anti_message(struct lp *lp, const struct item *item, uint64_t order) {
    const struct message *anti_message = &item->message;
    const struct stamp stamp = {item->tick, order, anti_message->serial};
    require_in_time(lp, &stamp);
    rollback_cancel(lp, (struct cancellation){stamp, population_address(&lp->population, anti_message->receiver_place),
                                              anti_message->sender, anti_message->id});
}

void arrivals_take_batch(struct lp *lp, const struct envelope *envelope) {
    /* The run has fallen back, and this was sent before its sender knew. */
    if (lp->course.cause == CAUSE_BREACH && envelope->colour == lp->channels.relay.round)
        return;
    struct batch_reader reader = batch_reader_of(envelope);
    const bool takes_events = !course_is_cut_short(&lp->course);
    uint64_t order = 0;
    size_t messages = 0;
    for (const struct item *item = NULL; (item = channels_read(&lp->channels, &reader, &order));) {
        const enum message_kind kind = item->message.kind;
        const struct further_receivers *further = kind == MESSAGE_MULTICAST ? channels_read_receivers(&reader) : NULL;
        messages += 1 + (further ? further->count : 0);
        if (UNLIKELY(kind == MESSAGE_EFFECT)) {
            effects_receive(&lp->effects, item, order);
        } else if (UNLIKELY(kind == MESSAGE_ROWS || kind == MESSAGE_SORTED_ROWS || kind == MESSAGE_OFFSETS)) {
            sections_receive(lp, item, order);
        } else if (UNLIKELY(kind == MESSAGE_EXPOSURE)) {
            const uint32_t address = population_address(&lp->population, item->message.receiver_place);
            interior_note_exposed(&lp->interior, address);
            beacons_make_wary(&lp->beacons, population_at(&lp->population, address));
        } else if (UNLIKELY(kind == MESSAGE_ANTI) && takes_events) {
            take_anti_message(lp, item, order);
        } else if (takes_events) {
            struct payload *payload = NULL;
            const void *body = body_new(&lp->pending.messages, item + 1, item->message.size, &payload);
            if (further)
                queue_multicast(lp, item, order, further, body);
            else
                queue_input(lp, item->tick, order, copy_input(lp, item, body));
            body_release(&lp->pending.messages, body, item->message.size);
        }
    }
    event_queue_merge(&lp->pending.queue);
    simulated_charge(lp->costs.message / 2 * (double)messages);
}
