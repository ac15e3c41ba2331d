/* One direction of a link, with the drop-tail queue before it. A FIFO knows on a packet's arrival when it will leave,
 * so the packet is sent on at once with that delay, and waiting costs no transition. */
#pragma once

#include "network/packet.h"

/* In bits a second. The bounds keep a packet's time on the wire above zero ticks and far below overflow. */
#define LEAST_RATE 1e3
#define GREATEST_RATE 1e14

struct line {
    double ticks_per_byte;
    double loss; /* the chance that a packet is sent but never arrives */
};

/* The time that figures cover: from `start` to before `end`. An end of WD_NEVER leaves it to the run. */
struct span {
    wd_time start, end;
};

struct queue_options {
    int64_t limit;   /* packets that may wait, besides the one being sent */
    int64_t mark_at; /* ECN marks a packet that finds this many waiting; 0 for never */
    struct span span;
};

struct transmitter {
    wd_time busy_until;
    wd_time busy;
    double waited; /* packets times ticks */
    int64_t packets, drops, losses, marks;
    wd_fifo starts; /* when each waiting packet's turn comes; those that are past leave at the next arrival */
};

struct link_figures {
    int64_t packets, drops, losses, marks;
    double utilisation, mean_queue;
};

static inline wd_time line_time(const struct line *line, uint32_t bytes) {
    return (wd_time)(line->ticks_per_byte * bytes + 0.5);
}

static inline bool span_holds(const struct span *span, wd_time time) {
    return time >= span->start && time < span->end;
}

/* How much of the time between two instants lies in the span. */
static inline wd_time span_overlap(const struct span *span, wd_time from, wd_time to) {
    const wd_time first = from > span->start ? from : span->start;
    const wd_time last = to < span->end ? to : span->end;
    return last > first ? last - first : 0;
}

/* In a report: the span with the end that this run gives it. */
static inline struct span span_of_run(const wd_context *ctx, const struct span *span) {
    return (struct span){span->start, wd_span_end(ctx, span->end)};
}

/* Whether a sender may hand its own port another packet, when the port needs `backlog` for those that it has. Being
 * one packet ahead keeps the line busy, and lets a sender refill the port whenever it happens to be awake. */
static inline bool line_has_room(const struct line *line, wd_time backlog, uint32_t full_size) {
    return backlog <= line_time(line, full_size);
}

/* Returns the time until the packet's last bit has left, or WD_NEVER if it will not arrive. May mark the packet. */
wd_time transmitter_send(wd_context *ctx, struct transmitter *transmitter, const struct line *line,
                         const struct queue_options *queue, struct packet *packet);
/* From the warm-up's end until now. */
struct link_figures transmitter_figures(wd_context *ctx, const struct transmitter *transmitter,
                                        const struct queue_options *queue);
void link_figures_report(wd_context *ctx, const struct link_figures *figures);
