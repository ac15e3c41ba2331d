/* One ordered batch for each rank that this one talks to. Messages, anti-messages, effects and votes all share it. */
#pragma once

#include "gvt/mattern.h"
#include "kernel/event.h"
#include "transport/relay.h"

/* Followed by its data, padded to 8 bytes. */
struct item {
    wd_time tick;
    uint64_t order;
    struct message message;
};

struct channels {
    struct transport *transport;
    struct mattern *mattern;
    struct chains *chains;
    bytes *batches; /* by rank; only those that hold something have memory */
    VECTOR(uint32_t) filled;
    VECTOR(bytes) spare;
    /* A long chain goes as its last node's number, and each node is defined once on a channel. */
    struct table defined, learnt;
    VECTOR(uint32_t) undefined;
    struct transport *relay; /* NULL among few ranks; otherwise `transport` is this, and wraps the carrier */
    const struct transport *carrier;
};

struct batch_reader {
    uint32_t from;
    const char *next, *end;
};

void channels_init(struct channels *channels, struct transport *transport, struct mattern *mattern,
                   struct chains *chains);
void channels_free(struct channels *channels);
size_t channels_bytes(const struct channels *channels);

void channels_define_chain(struct channels *channels, uint32_t to, uint32_t node);
void channels_start_batch(struct channels *channels, uint32_t to);
void channels_post_ballot(void *channels, uint32_t to, const struct ballot *ballot);
void channels_flush(struct channels *channels);
/* What is flushed may wait for this, to travel with what the rank passes on for others. */
void channels_dispatch(struct channels *channels);
/* After a sweep of the chains. */
void channels_forget_chains(struct channels *channels);

/* Adds an item, and returns its message and data to be filled in. */
// NOLINTNEXTLINE(misc-no-recursion)
ALWAYS_INLINE struct message *channels_add(struct channels *channels, uint32_t to, wd_time tick, uint64_t order,
                                           size_t size) {
    if (UNLIKELY(order & ORDER_LONG))
        channels_define_chain(channels, to, order_node(order));
    bytes *batch = &channels->batches[to];
    const size_t padded = ROUND_UP(size, 8);
    if (UNLIKELY(batch->count == 0 || batch->count + sizeof(struct item) + padded > channels->transport->batch_size))
        channels_start_batch(channels, to);
    struct item *item = bytes_extend(batch, sizeof *item + padded);
    memset((char *)(item + 1) + padded - 8, 0, 8);
    item->tick = tick;
    item->order = order;
    return &item->message;
}

/* Any item but a message. */
void channels_send(struct channels *channels, uint32_t to, struct item item, const void *data);

/* False if no batch has come. */
bool channels_open(struct channels *channels, struct batch_reader *reader);
void channels_read_own(struct channels *channels, uint32_t from, const struct item *item);
uint64_t channels_translate(const struct channels *channels, uint32_t from, uint64_t order);

/* The next message, anti-message or effect, with its `order` in this rank's terms; NULL at the end of the batch. */
ALWAYS_INLINE const struct item *channels_read(struct channels *channels, struct batch_reader *reader,
                                               uint64_t *order) {
    while (reader->next < reader->end) {
        const struct item *item = (const struct item *)reader->next;
        reader->next += sizeof *item + ROUND_UP((size_t)item->message.size, 8);
        if (UNLIKELY(item->message.kind >= ITEM_BALLOT)) {
            channels_read_own(channels, reader->from, item);
            continue;
        }
        mattern_receive(channels->mattern, item->message.colour);
        *order =
            UNLIKELY(item->order & ORDER_LONG) ? channels_translate(channels, reader->from, item->order) : item->order;
        return item;
    }
    return NULL;
}
