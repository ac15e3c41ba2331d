#include "kernel/arrivals.h"

#include <stdio.h>

/* This is checked even in a release, since the result would be silently wrong. */
static COLD NORETURN void fail_below_gvt(void) {
    (void)fputs("warpdevs: internal error: a message arrived below GVT\n", stderr);
    abort();
}

ALWAYS_INLINE void require_in_time(const struct lp *lp, const struct stamp *stamp) {
    if (UNLIKELY(stamp->tick < lp->horizon.tick || stamp_before(&lp->chains, stamp, &lp->mattern.gvt)))
        fail_below_gvt();
}

/* Copies an item's message for one of its receivers. It is changed in place, since a load that spans several recent
 * stores has to wait for them. */
ALWAYS_INLINE struct message *copy_input(struct lp *lp, const struct item *item, uint32_t place, const void *body) {
    struct message *input = pool_take(&lp->pending.messages, message_bytes(&item->message));
    *input = item->message;
    body_copy(input + 1, body, item->message.size);
    input->kind = MESSAGE_INPUT;
    input->receiver = population_address(&lp->population, place);
    assert(!(input->receiver & ADDRESS_REMOTE) && "a message goes to its receiver's rank");
    return input;
}

/* A straggler is only queued here. It rolls its receiver back when it comes up. */
ALWAYS_INLINE void queue_input(struct lp *lp, wd_time tick, uint64_t order, struct message *input) {
    require_in_time(lp, &(struct stamp){tick, order, input->serial});
    if (tick <= lp->pending.queue.near_until)
        population_prefetch(&lp->population, population_at(&lp->population, input->receiver));
    pending_add(&lp->pending, tick, order, input);
}

static void queue_further_inputs(struct lp *lp, const struct item *item, uint64_t order,
                                 const struct further_receivers *receivers, const void *body) {
    lp_note(lp, needs_payload(item->message.size) ? MECHANISM_SHARED_PAYLOAD : MECHANISM_MULTICAST);
    for (const struct further_receiver *each = receivers->items; each < receivers->items + receivers->count; each++) {
        struct message *input = copy_input(lp, item, each->place, body);
        input->serial += each->later;
        input->id += each->later;
        input->port = (uint16_t)each->port;
        input->slot = each->slot;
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
        } else if (UNLIKELY(kind == MESSAGE_EXPOSURE)) {
            interior_note_exposed(&lp->interior, population_address(&lp->population, item->message.receiver_place));
        } else if (UNLIKELY(kind == MESSAGE_ANTI) && takes_events) {
            take_anti_message(lp, item, order);
        } else if (takes_events) {
            struct payload *payload = NULL;
            const void *body = body_new(&lp->pending.messages, item + 1, item->message.size, &payload);
            queue_input(lp, item->tick, order, copy_input(lp, item, item->message.receiver_place, body));
            if (further)
                queue_further_inputs(lp, item, order, further, body);
            body_release(&lp->pending.messages, body, item->message.size);
        }
    }
    simulated_charge(lp->costs.message / 2 * (double)messages);
}
