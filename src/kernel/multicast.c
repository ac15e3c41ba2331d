#include "kernel/multicast.h"

#include "kernel/kernel.h"

static size_t list_offset(const struct message *multicast) {
    return message_room(body_size(multicast->size));
}

static size_t list_bytes(const struct further_receivers *others) {
    return sizeof *others + others->count * sizeof *others->items;
}

static const struct further_receivers *others_of(const struct message *multicast) {
    return (const struct further_receivers *)((const char *)multicast + list_offset(multicast));
}

struct message *multicast_new(struct pool *pool, const struct message *first, const void *body,
                              const struct further_receivers *others) {
    struct message *multicast = pool_take(pool, list_offset(first) + list_bytes(others));
    *multicast = *first;
    body_copy(multicast + 1, body, first->size);
    memcpy((char *)multicast + list_offset(first), others, list_bytes(others));
    return multicast;
}

void multicast_free(struct pool *pool, struct message *multicast) {
    body_release(pool, multicast + 1, multicast->size);
    pool_give(pool, multicast, list_offset(multicast) + list_bytes(others_of(multicast)));
}

/* Fills in the header of one of its inputs, of which the first is number 0. */
ALWAYS_INLINE void address_input(const struct lp *lp, const struct message *multicast, size_t number,
                                 struct message *input) {
    *input = *multicast;
    if (number > 0)
        further_receiver_apply(&others_of(multicast)->items[number - 1], &lp->population, input);
}

void multicast_unpack(struct lp *lp, const struct event *event) {
    struct message *multicast = event_message(event);
    struct deliveries *deliveries = &lp->execution.deliveries;
    bytes *staged = &deliveries->messages;
    const size_t count = 1 + others_of(multicast)->count;
    const bool may_be_cancelled = lp->rollback.tombstones.count > 0;
    for (size_t number = 0; number < count; number++) {
        struct message *input = bytes_extend(staged, sizeof *input);
        address_input(lp, multicast, number, input);
        if (number < MOST_DELIVERIES_TO_PREFETCH)
            population_prefetch(&lp->population, population_at(&lp->population, input->receiver));
        input->kind = staged->count == sizeof *input ? MESSAGE_INPUT : MESSAGE_REPEATED_INPUT;
        if (may_be_cancelled && rollback_take_tombstone(lp, event->tick, input))
            staged->count -= sizeof *input;
        else if (input->kind == MESSAGE_INPUT)
            body_copy(bytes_extend(staged, ROUND_UP(body_size(multicast->size), ATOMIC_ALIGNMENT)), multicast + 1,
                      multicast->size);
    }
    if (needs_payload(multicast->size) && staged->count > 0)
        VECTOR_PUSH(deliveries->payloads) = body_payload(multicast + 1);
    if (staged->count == 0)
        lp_note(lp, MECHANISM_CANCELLED_MULTICAST);
    deliveries->last_serial = count;
    multicast_free(&lp->pending.messages, multicast);
}

void multicast_drop_others(struct lp *lp, const struct event *event) {
    const struct message *multicast = event_message(event);
    lp_note(lp, MECHANISM_CANCELLED_MULTICAST);
    for (size_t number = 1; number <= others_of(multicast)->count; number++) {
        struct message input;
        address_input(lp, multicast, number, &input);
        /* A cancellation that breaches an interior leaves no tombstone. */
        if (!rollback_take_tombstone(lp, event->tick, &input) && !lp->fallback.is_breached)
            assert(!"a multicast's first input is the last to be cancelled");
    }
}
