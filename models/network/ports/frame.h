/* What travels over a link under the transports roce and ndp. TCP has packet.h. */
#pragma once

#include <warpdevs.h>

enum { PRIORITIES = 8, MOST_HEADER_BYTES = 32, MOST_TELEMETRY_HOPS = 16 };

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

enum { BARE_FRAME_SIZE = offsetof(struct frame, header) };

/* What the ports must know of a transport's frames. */
struct frame_format {
    uint32_t payload;      /* of a full frame */
    uint32_t full_size;    /* on the wire, like the next two */
    uint32_t least_size;   /* of any frame, which is also that of a pause */
    uint32_t trimmed_size; /* of a frame without its payload */
    uint32_t header_bytes; /* how much of a frame's `header` is in use: a multiple of 8 */
    bool has_telemetry;    /* whether any frame has hops */
    /* Set by the ports: those of the longest path. Every message has room for them, as one size is quicker to copy. */
    uint32_t usual_hops;
};

static inline uint32_t frame_first_hop(const struct frame_format *format) {
    return (format->header_bytes + (uint32_t)sizeof(struct telemetry) - 1) / (uint32_t)sizeof(struct telemetry);
}

static inline const struct telemetry *frame_hops(const struct frame_format *format, const struct frame *frame) {
    return &frame->slots[frame_first_hop(format)];
}

static inline size_t frame_message_size(const struct frame_format *format, uint32_t hop_count) {
    if (!format->has_telemetry)
        return BARE_FRAME_SIZE + format->header_bytes;
    const uint32_t hops = hop_count > format->usual_hops ? hop_count : format->usual_hops;
    return BARE_FRAME_SIZE + (frame_first_hop(format) + hops) * sizeof(struct telemetry);
}
