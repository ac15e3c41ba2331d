#include "stepping/outbox.h"

#include "stepping/taps.h"

/* Followed by its data. */
struct packed_output {
    wd_time tick;
    uint64_t order;
    struct message message;
};

static void commit(struct sink *sink, const struct effect *effect) {
    struct outbox *outbox = (struct outbox *)sink;
    struct root_output header;
    memcpy(&header, effect->data, sizeof header);
    /* As for any receiver, what comes over a delay is first in its instant, by the sender's place. */
    const struct packed_output packed = {header.arrival,
                                         header.arrival > effect->tick ? order_delayed(effect->place) : ORDER_FIRING,
                                         {.serial = outbox->count++,
                                          .port = (uint16_t)header.port,
                                          .slot = header.slot,
                                          .size = (uint32_t)(effect->size - sizeof header)}};
    bytes_append(&outbox->committed, &packed, sizeof packed);
    bytes_append(&outbox->committed, effect->data + sizeof header, packed.message.size);
}

void outbox_init(struct outbox *outbox) {
    outbox->sink.commit = commit;
    event_queue_init(&outbox->waiting, NULL); /* no order here is a chain */
}

void outbox_free(struct outbox *outbox) {
    bytes_free(&outbox->committed);
    event_queue_free(&outbox->waiting);
    pool_free(&outbox->messages);
    free(outbox->arrived.items);
}

void outbox_share(struct outbox *outbox, const struct world *world) {
    world_broadcast(world, 0, &outbox->committed);
    for (size_t offset = 0; offset < outbox->committed.count;) {
        struct packed_output packed;
        memcpy(&packed, outbox->committed.items + offset, sizeof packed);
        offset += offsetof(struct packed_output, message);
        const size_t size = message_bytes(&packed.message);
        char *message = memcpy(pool_take(&outbox->messages, size), outbox->committed.items + offset, size);
        event_queue_push(&outbox->waiting, (struct event){packed.tick, packed.order, message});
        offset += size;
    }
    outbox->committed.count = 0;
}

void outbox_deliver(struct outbox *outbox, const struct ports *ports, wd_time before) {
    for (; outbox->arrived.count > 0; outbox->arrived.count--) {
        struct message *message = (struct message *)VECTOR_LAST(outbox->arrived).data - 1;
        pool_give(&outbox->messages, message, message_bytes(message));
    }
    while (outbox_next_tick(outbox) < before) {
        const struct event event = event_queue_pop(&outbox->waiting, event_queue_first(&outbox->waiting));
        const struct message *message = event_message(&event);
        VECTOR_PUSH(outbox->arrived) =
            (wd_output){event.tick, ports->items[message->port].name, message->slot, message + 1, message->size};
    }
}

wd_time outbox_next_tick(struct outbox *outbox) {
    const struct event *first = event_queue_first(&outbox->waiting);
    return first ? first->tick : WD_NEVER;
}
