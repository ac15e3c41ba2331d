#include "network/link.h"

#include <math.h>

static wd_time later(wd_time a, wd_time b) {
    return a > b ? a : b;
}

static wd_time start_at(wd_context *ctx, const struct transmitter *transmitter, size_t position) {
    return *(const wd_time *)wd_fifo_at(ctx, &transmitter->starts, position);
}

wd_time transmitter_send(wd_context *ctx, struct transmitter *transmitter, const struct line *line,
                         const struct queue_options *queue, struct packet *packet) {
    const wd_time now = wd_now(ctx);
    const wd_time start = later(now, transmitter->busy_until);
    const bool measured = now >= queue->warmup;
    if (start > now) {
        while (transmitter->starts.count > 0 && start_at(ctx, transmitter, 0) <= now)
            wd_fifo_pop(ctx, &transmitter->starts);
        if (transmitter->starts.count >= queue->limit) {
            transmitter->drops += measured;
            return WD_NEVER;
        }
        if (packet->flags & PACKET_ECN_CAPABLE && queue->mark_at > 0 && transmitter->starts.count >= queue->mark_at) {
            packet->flags |= PACKET_MARKED;
            transmitter->marks += measured;
        }
        wd_fifo_push(ctx, &transmitter->starts, &start, sizeof start);
        transmitter->waited += (double)later(start - later(now, queue->warmup), 0);
    }
    if (__builtin_add_overflow(start, line_time(line, packet->size), &transmitter->busy_until))
        wd_fail(ctx, "time overflow: a packet would leave beyond 63 bits of ticks");
    transmitter->busy += later(transmitter->busy_until - later(start, queue->warmup), 0);
    transmitter->packets += start >= queue->warmup;
    if (line->loss > 0 && wd_bernoulli(ctx, line->loss)) {
        transmitter->losses += measured;
        return WD_NEVER;
    }
    return transmitter->busy_until - now;
}

struct link_figures transmitter_figures(wd_context *ctx, const struct transmitter *transmitter,
                                        const struct queue_options *queue) {
    const wd_time now = wd_now(ctx);
    if (now <= queue->warmup)
        return (struct link_figures){.utilisation = NAN, .mean_queue = NAN};
    /* The sums already hold what is still to happen to the packets in the queue. */
    double waited = transmitter->waited;
    int64_t packets = transmitter->packets;
    for (size_t i = transmitter->starts.count; i > 0 && start_at(ctx, transmitter, i - 1) > now; i--) {
        waited -= (double)(start_at(ctx, transmitter, i - 1) - now);
        packets--;
    }
    const double span = (double)(now - queue->warmup);
    return (struct link_figures){.packets = packets,
                                 .drops = transmitter->drops,
                                 .losses = transmitter->losses,
                                 .marks = transmitter->marks,
                                 .utilisation =
                                     (double)(transmitter->busy - later(transmitter->busy_until - now, 0)) / span,
                                 .mean_queue = waited / span};
}

void link_figures_report(wd_context *ctx, const struct link_figures *figures) {
    wd_report_count(ctx, "drops", figures->drops);
    wd_report_count(ctx, "losses", figures->losses);
    wd_report_count(ctx, "marks", figures->marks);
    wd_report_max(ctx, "max_mean_queue", fmax(figures->mean_queue, 0));
}
