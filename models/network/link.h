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

struct queue_options {
    int64_t limit;   /* packets that may wait, besides the one being sent */
    int64_t mark_at; /* ECN marks a packet that finds this many waiting; 0 for never */
    wd_time warmup;  /* figures leave out what precedes it */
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

/* Returns the time until the packet's last bit has left, or WD_NEVER if it will not arrive. May mark the packet. */
wd_time transmitter_send(wd_context *ctx, struct transmitter *transmitter, const struct line *line,
                         const struct queue_options *queue, struct packet *packet);
/* From the warm-up's end until now. */
struct link_figures transmitter_figures(wd_context *ctx, const struct transmitter *transmitter,
                                        const struct queue_options *queue);
void link_figures_report(wd_context *ctx, const struct link_figures *figures);
