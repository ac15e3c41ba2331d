/* What travels over a link under the transports roce and ndp. TCP has packet.h. */
#pragma once

#include <warpdevs.h>

#include <string.h>

#define USUALLY(condition) __builtin_expect(!!(condition), 1)
#define RARELY(condition) __builtin_expect(!!(condition), 0)

enum { PRIORITIES = 8, MOST_HEADER_BYTES = 32, MOST_TELEMETRY_HOPS = 16, HOP_COUNT_MASK = 31 };

enum frame_flag {
    FRAME_REPLY = 1,  /* from the flow's receiver to its sender */
    FRAME_URGENT = 2, /* passes all waiting data, is never paused, and takes no room in the shared buffer */
    FRAME_ECN_CAPABLE = 4,
    FRAME_MARKED = 8,
    FRAME_TRIMMED = 16,   /* a full queue cut off its payload, and made it urgent */
    FRAME_TELEMETRY = 32, /* each switch adds a hop as the frame leaves it */
};

/* Frames that go only from a port to its neighbour. Transports number their own kinds from 0. */
enum { FRAME_KIND_PAUSE = 253, FRAME_KIND_RESUME, FRAME_KIND_PROBE };

/* A hop's time is in units of so many ticks, and so wraps round after 68 ms. */
enum { TELEMETRY_TICKS = 16 };

/* A switch's port as a frame began to leave it. `time` and `sent_bytes` wrap round, so use only their differences. */
struct telemetry {
    uint32_t time;
    uint32_t sent_bytes;   /* before this frame */
    uint32_t queued_bytes; /* behind this frame */
    float rate;            /* in bit/s */
};

struct frame {
    uint32_t flow;
    uint32_t route;        /* the network's own: see routes/route.h */
    uint32_t number, word; /* the transport's own */
    uint16_t size;         /* on the wire */
    uint16_t turn;         /* counts the frames that its origin has sent for the flow, so that spraying is even */
    uint8_t kind;          /* the transport's own */
    uint8_t flags;         /* enum frame_flag */
    uint8_t transport_flags;
    uint8_t priority : 3;
    uint8_t hop_count : 5;
    /* A message ends after the part of this that is in use. */
    union {
        _Alignas(8) unsigned char header[MOST_HEADER_BYTES]; /* a congestion control's own fields */
        /* The hops follow those fields: see frame_hops. */
        struct telemetry slots[MOST_HEADER_BYTES / sizeof(struct telemetry) + MOST_TELEMETRY_HOPS];
    };
};

/* Most runs have only messages of one of these sizes, so the ports' code is compiled for each. The second has the five
 * hops of a fat-tree. */
enum {
    BARE_FRAME_SIZE = offsetof(struct frame, header),
    TELEMETRY_FRAME_SIZE = BARE_FRAME_SIZE + 5 * sizeof(struct telemetry),
};

/* What the ports must know of a transport's frames. */
struct frame_format {
    uint32_t payload;      /* of a full frame */
    uint32_t full_size;    /* on the wire, like the next two */
    uint32_t least_size;   /* of any frame, which is also that of a pause */
    uint32_t trimmed_size; /* of a frame without its payload */
    uint32_t header_bytes; /* how much of a frame's `header` is in use: a multiple of 8 */
    bool has_telemetry;    /* whether any frame has hops */
    /* The hops of the longest path. Every message has room for them, as one size is quicker to copy. */
    uint32_t usual_hops, usual_message_size;
    uint32_t first_hop; /* among a frame's `slots` */
};

static inline void frame_format_set_hops(struct frame_format *format, uint32_t usual_hops) {
    const uint32_t hop_size = sizeof(struct telemetry);
    format->usual_hops = usual_hops;
    format->first_hop = (format->header_bytes + hop_size - 1) / hop_size;
    format->usual_message_size =
        BARE_FRAME_SIZE + (format->has_telemetry ? (format->first_hop + usual_hops) * hop_size : format->header_bytes);
}

static inline const struct telemetry *frame_hops(const struct frame_format *format, const struct frame *frame) {
    return &frame->slots[format->first_hop];
}

static inline size_t frame_message_size(const struct frame_format *format, uint32_t hop_count) {
    if (USUALLY(hop_count <= format->usual_hops))
        return format->usual_message_size;
    return format->usual_message_size + (hop_count - format->usual_hops) * sizeof(struct telemetry);
}

/* Returns `to`. Where it takes the caller for rare, GCC makes a slow string instruction of one long copy. */
static inline void *copy_frame(void *to, const void *from, size_t size) {
    enum { HOP_SIZE = sizeof(struct telemetry) };
    if (size != BARE_FRAME_SIZE && size != TELEMETRY_FRAME_SIZE)
        return memcpy(to, from, size);
    memcpy(to, from, BARE_FRAME_SIZE);
    if (size == BARE_FRAME_SIZE)
        return to;
#pragma GCC unroll 5
    for (size_t done = BARE_FRAME_SIZE; done < TELEMETRY_FRAME_SIZE; done += HOP_SIZE) {
        memcpy((char *)to + done, (const char *)from + done, HOP_SIZE);
        __asm__ volatile("");
    }
    return to;
}
