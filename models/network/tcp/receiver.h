/* The receiving end of a TCP connection: an acknowledgement for every segment, with SACK blocks (RFC 2018). */
#pragma once

#include "network/packet.h"

/* Starts from zeros. */
struct receiver {
    int64_t delivered; /* bytes, in order */
    wd_time delivered_at;
    uint32_t next; /* the first segment that is missing */
    uint32_t retransmits;
    wd_fifo held; /* from `next` on, while there is a gap */
    uint32_t block_count;
    struct sack_block blocks[MOST_SACK_BLOCKS]; /* the latest first */
};

/* Whether the packet holds data that has not arrived before. */
bool receiver_lacks(wd_context *ctx, const struct receiver *receiver, const struct packet *packet);
/* The bytes that have arrived but wait behind a gap. */
int64_t receiver_held_bytes(wd_context *ctx, const struct receiver *receiver);
/* False if the packet needs no reply. The reply's step is left 0. */
bool receiver_receive(wd_context *ctx, struct receiver *receiver, const struct packet *packet, struct packet *reply);
