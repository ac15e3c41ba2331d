/* Writes messages, anti-messages and effects into the relay's batches, and reads them out again. */
#pragma once

#include "gvt/mattern.h"
#include "kernel/event.h"
#include "runtime/population.h"

/* Followed by its data, padded to 8 bytes. */
struct item {
    wd_time tick;
    uint64_t order;
    struct message message;
};

/* When one output has several receivers on a rank, they share one item. Its data is followed by a list of the others.
 */
struct further_receiver {
    wd_time tick;
    uint32_t place, slot;
    uint32_t later; /* how much its serial and its id exceed the item's */
    uint32_t port;
};

/* Turns a copy of the first receiver's message into this one's. */
ALWAYS_INLINE void further_receiver_apply(const struct further_receiver *receiver, const struct population *population,
                                          struct message *input) {
    input->serial += receiver->later;
    input->id += receiver->later;
    input->port = (uint16_t)receiver->port;
    input->receiver = population_address(population, receiver->place);
    input->slot = receiver->slot;
}

struct further_receivers {
    uint64_t count;
    struct further_receiver items[];
};

/* The last item for a rank that further receivers may join. */
struct open_item {
    uint64_t output; /* which of this rank's outputs made it */
    size_t offset;   /* in the batch */
};

struct channels {
    struct relay relay;
    struct open_item *open_items; /* by rank */
    uint64_t output;              /* counts the outputs that have several receivers */
    struct chains *chains;
    /* A long chain goes as its last node's number, and each node is defined once for each receiver. */
    struct table defined, learnt;
    VECTOR(uint32_t) undefined;
};

struct batch_reader {
    uint32_t from;
    const char *next, *end;
};

void channels_init(struct channels *channels, struct transport *transport, struct chains *chains);
void channels_free(struct channels *channels);
size_t channels_bytes(const struct channels *channels);

void channels_define_chain(struct channels *channels, uint32_t to, uint32_t node);
/* After a sweep of the chains. */
void channels_forget_chains(struct channels *channels);
/* All ranks must do this between the same two colours. */
void channels_forget_all_chains(struct channels *channels);

/* Adds an item, and returns its message and data to be filled in. */
// NOLINTNEXTLINE(misc-no-recursion)
ALWAYS_INLINE struct message *channels_add(struct channels *channels, uint32_t to, wd_time tick, uint64_t order,
                                           size_t size) {
    if (UNLIKELY(order & ORDER_LONG))
        channels_define_chain(channels, to, order_node(order));
    const size_t padded = ROUND_UP(size, 8);
    struct item *item = relay_extend(&channels->relay, to, sizeof *item + padded);
    memset((char *)(item + 1) + padded - 8, 0, 8); /* no unset byte leaves the rank */
    item->tick = tick;
    item->order = order;
    return &item->message;
}

/* For an output with several receivers: call this first, and then channels_join_item for each remote one. If that is
 * NULL, add an item and call channels_open_item. */
static inline void channels_begin_multicast(struct channels *channels) {
    channels->output++;
}

/* Room for the receiver, of which only `later` is filled in; or NULL. */
ALWAYS_INLINE struct further_receiver *channels_join_item(struct channels *channels, uint32_t to, uint64_t order,
                                                          uint64_t serial, uint32_t id) {
    const struct open_item *open = &channels->open_items[to];
    if (open->output != channels->output)
        return NULL;
    bytes *batch = &channels->relay.peers[to].batch;
    struct item *item = (struct item *)(batch->items + open->offset);
    /* Paths with and without a delay count their serials apart, so they cannot share an item. */
    const uint32_t later = id - item->message.id;
    if (order != item->order || serial != item->message.serial + later)
        return NULL;
    /* A full batch leaves, so that the other rank can start on a long list. Only long data is not worth repeating. */
    if (batch->count + sizeof(struct further_receivers) + sizeof(struct further_receiver) >
            channels->relay.transport->batch_size &&
        !needs_payload(item->message.size))
        return NULL;
    const size_t list = open->offset + sizeof *item + ROUND_UP((size_t)item->message.size, 8);
    if (item->message.kind != MESSAGE_MULTICAST) {
        item->message.kind = MESSAGE_MULTICAST;
        *(uint64_t *)bytes_extend(batch, sizeof(struct further_receivers)) = 0;
    }
    ((struct further_receivers *)(batch->items + list))->count++;
    struct further_receiver *receiver = bytes_extend(batch, sizeof *receiver);
    receiver->later = later;
    return receiver;
}

static inline void channels_open_item(struct channels *channels, uint32_t to, const struct message *message) {
    const char *item = (const char *)message - offsetof(struct item, message);
    channels->open_items[to] =
        (struct open_item){channels->output, (size_t)(item - channels->relay.peers[to].batch.items)};
}

/* Adds an item that is ready. */
void channels_send(struct channels *channels, uint32_t to, struct item item, const void *data);

static inline struct batch_reader batch_reader_of(const struct envelope *envelope) {
    const char *items = (const char *)(envelope + 1);
    return (struct batch_reader){envelope->from, items, items + envelope->size};
}

void channels_learn_chain(struct channels *channels, uint32_t from, const struct item *item);
uint64_t channels_translate(const struct channels *channels, uint32_t from, uint64_t order);

/* The next message, anti-message or effect, with its `order` in this rank's terms; NULL at the end of the batch. */
ALWAYS_INLINE const struct item *channels_read(struct channels *channels, struct batch_reader *reader,
                                               uint64_t *order) {
    while (reader->next < reader->end) {
        const struct item *item = (const struct item *)reader->next;
        reader->next += sizeof *item + ROUND_UP((size_t)item->message.size, 8);
        if (UNLIKELY(item->message.kind == MESSAGE_CHAIN)) {
            channels_learn_chain(channels, reader->from, item);
            continue;
        }
        *order =
            UNLIKELY(item->order & ORDER_LONG) ? channels_translate(channels, reader->from, item->order) : item->order;
        return item;
    }
    return NULL;
}

/* Must follow the reading of a multicast. */
static inline const struct further_receivers *channels_read_receivers(struct batch_reader *reader) {
    const struct further_receivers *receivers = (const struct further_receivers *)reader->next;
    reader->next = (const char *)(receivers->items + receivers->count);
    return receivers;
}
