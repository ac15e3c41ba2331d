/* What travels over a link. */
#pragma once

#include <warpdevs.h>

#include <string.h>

/* In bytes. The headers are PPP's 2, IP's 20 and TCP's 20. The parameter `mtu` takes the place of SEGMENT_SIZE. */
enum { SEGMENT_SIZE = 1460, HEADER_SIZE = 42, SYN_SIZE = 46 };
enum { MOST_SACK_BLOCKS = 3 };

/* For the few functions that every packet passes through. With the containers' functions inlined into them, a whole
 * run takes about 5% fewer instructions. */
#define INLINES_ITS_CALLS __attribute__((flatten))

/* Keeps segment numbers within 32 bits. */
#define MOST_FLOW_BYTES 6e12

enum packet_flag {
    PACKET_SYN = 1,
    PACKET_DATA = 2,
    PACKET_REPLY = 4, /* from the flow's receiver */
    PACKET_ECN_CAPABLE = 8,
    PACKET_MARKED = 16,
    PACKET_MARK_ECHO = 32,
};

/* Segments from `first` to before `end`. */
struct sack_block {
    uint32_t first, end;
};

struct packet {
    uint32_t flow;
    uint32_t step;   /* its route: see routes/route.h */
    uint32_t number; /* of the segment; in a reply, of the first one that is missing */
    uint16_t size;   /* on the wire */
    uint8_t flags;
    uint8_t extra_count; /* a message ends after this many, and mostly there are none */
    union {
        struct sack_block block; /* in a reply */
        uint64_t retransmits;    /* in data: the sender's count so far, so that the receiver can report it */
        wd_time start;           /* in a SYN, of a flow that a signal started */
        uint64_t predecessor;    /* after that: see traffic/message_order.h */
    } extras[MOST_SACK_BLOCKS];
};

static inline size_t packet_block_count(const struct packet *packet) {
    return packet->flags & PACKET_REPLY ? packet->extra_count : 0;
}

/* The size of a message with no extras. Nearly all have it, and copies of a constant size are much faster. */
enum { BARE_PACKET_SIZE = offsetof(struct packet, extras) };

static inline size_t packet_message_size(const struct packet *packet) {
    const size_t extras = packet->extra_count < MOST_SACK_BLOCKS ? packet->extra_count : MOST_SACK_BLOCKS;
    return BARE_PACKET_SIZE + extras * sizeof *packet->extras;
}

static inline void packet_read(wd_context *ctx, const wd_message *message, struct packet *packet) {
    wd_require(ctx, message->size >= BARE_PACKET_SIZE);
    memcpy(packet, message->data, BARE_PACKET_SIZE);
    if (message->size == BARE_PACKET_SIZE && packet->extra_count == 0)
        return;
    wd_require(ctx, packet->extra_count <= MOST_SACK_BLOCKS && message->size == packet_message_size(packet));
    memcpy(packet, message->data, packet_message_size(packet));
}

/* As a reply on the first output port. */
static inline void packet_send(wd_context *ctx, uint32_t index, wd_time delay, const struct packet *packet) {
    if (packet->extra_count == 0)
        memcpy(wd_reply_buffer(ctx, 0, index, delay, BARE_PACKET_SIZE), packet, BARE_PACKET_SIZE);
    else
        wd_reply(ctx, 0, index, delay, packet, packet_message_size(packet));
}

/* How many of a flow's bytes lie in its first `segments`. */
static inline int64_t bytes_before(int64_t bytes, uint32_t segments, uint32_t segment_size) {
    const int64_t if_full = (int64_t)segments * segment_size;
    return if_full < bytes ? if_full : bytes;
}

/* An atomic's print_output. */
void packet_print(wd_context *ctx, const wd_message *output);
