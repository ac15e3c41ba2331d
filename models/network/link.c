#include "network/link.h"

#include <math.h>

static wd_time later(wd_time a, wd_time b) {
    return a > b ? a : b;
}

static wd_time start_at(wd_context *ctx, const struct transmitter *transmitter, size_t position) {
    return *(const wd_time *)wd_fifo_at(ctx, &transmitter->starts, position);
}

/* A packet's figures are counted on its arrival, when all that will happen to it is known. */
static void count_passage(struct transmitter *transmitter, const struct span *span, wd_time arrival, wd_time start) {
    const wd_time end = transmitter->busy_until;
    if (arrival >= span->start && end <= span->end) { /* the same as below, for nearly every packet */
        transmitter->waited += (double)(start - arrival);
        transmitter->busy += end - start;
        transmitter->packets++;
        return;
    }
    transmitter->waited += (double)span_overlap(span, arrival, start);
    transmitter->busy += span_overlap(span, start, end);
    transmitter->packets += span_holds(span, start);
}

wd_time transmitter_send(wd_context *ctx, struct transmitter *transmitter, const struct line *line,
                         const struct queue_options *queue, struct packet *packet) {
    const wd_time now = wd_now(ctx);
    const wd_time start = later(now, transmitter->busy_until);
    if (start > now) {
        while (transmitter->starts.count > 0 && start_at(ctx, transmitter, 0) <= now)
            wd_fifo_pop(ctx, &transmitter->starts);
        if (transmitter->starts.count >= queue->limit) {
            transmitter->drops += span_holds(&queue->span, now);
            return WD_NEVER;
        }
        if (packet->flags & PACKET_ECN_CAPABLE && queue->mark_at > 0 && transmitter->starts.count >= queue->mark_at) {
            packet->flags |= PACKET_MARKED;
            transmitter->marks += span_holds(&queue->span, now);
        }
        wd_fifo_push(ctx, &transmitter->starts, &start, sizeof start);
    }
    if (__builtin_add_overflow(start, line_time(line, packet->size), &transmitter->busy_until))
        wd_fail(ctx, "time overflow: a packet would leave beyond 63 bits of ticks");
    count_passage(transmitter, &queue->span, now, start);
    if (line->loss > 0 && wd_bernoulli(ctx, line->loss)) {
        transmitter->losses += span_holds(&queue->span, now);
        return WD_NEVER;
    }
    return transmitter->busy_until - now;
}

struct link_figures transmitter_figures(wd_context *ctx, const struct transmitter *transmitter,
                                        const struct queue_options *queue) {
    const struct span span = span_of_run(ctx, &queue->span);
    if (span.end <= span.start)
        return (struct link_figures){.utilisation = NAN, .mean_queue = NAN};
    /* If the run ended first, the sums hold what was still to happen to the packets at this port. */
    const struct span unreached = {span.end, queue->span.end};
    const wd_time busy = transmitter->busy - span_overlap(&unreached, span.end, transmitter->busy_until);
    double waited = transmitter->waited;
    int64_t packets = transmitter->packets;
    for (size_t i = transmitter->starts.count; i > 0 && start_at(ctx, transmitter, i - 1) >= span.end; i--) {
        const wd_time start = start_at(ctx, transmitter, i - 1);
        waited -= (double)span_overlap(&unreached, span.end, start);
        packets -= span_holds(&unreached, start);
    }
    const double length = (double)(span.end - span.start);
    return (struct link_figures){.packets = packets,
                                 .drops = transmitter->drops,
                                 .losses = transmitter->losses,
                                 .marks = transmitter->marks,
                                 .utilisation = (double)busy / length,
                                 .mean_queue = waited / length};
}

void link_figures_report(wd_context *ctx, const struct link_figures *figures) {
    wd_report_count(ctx, "drops", figures->drops);
    wd_report_count(ctx, "losses", figures->losses);
    wd_report_count(ctx, "marks", figures->marks);
    wd_report_max(ctx, "max_mean_queue", fmax(figures->mean_queue, 0));
}
