/* The figures of a node's ports: at the end of the run, and at each sample. */
#include "network/ports/watch.h"
#include "network/ports/wire.h"

#include <math.h>

struct frame_link_row {
    struct link_row link;
    int64_t trims, pauses;
    double paused;
};

const wd_table frame_links_table = {"links.csv",
                                    (const wd_field[]){LINK_COLUMNS,
                                                       {WD_FIELD(struct frame_link_row, trims, WD_INTEGER)},
                                                       {WD_FIELD(struct frame_link_row, pauses, WD_INTEGER)},
                                                       {WD_FIELD(struct frame_link_row, paused, WD_REAL)},
                                                       {0}}};

/* A port as it would be if its node had caught up. */
struct caught_up {
    struct output output;
    uint32_t started[PRIORITIES]; /* by lane: how many of its frames have begun to leave */
    double waited;                /* by those */
};

static wd_time waiting_since(wd_context *ctx, const struct lane *lane, uint32_t position) {
    return ((const struct waiting_frame *)wd_fifo_at(ctx, &lane->frames, position))->since;
}

static struct caught_up port_before(wd_context *ctx, const struct ports *ports, uint32_t port, wd_time end) {
    const struct fabric *fabric = fabric_of(ctx);
    struct caught_up view = {*output_at(ctx, ports, port)};
    struct output *output = &view.output;
    while (output_is_due(output, end - 1)) {
        const uint32_t number = next_lane(fabric->plan, output);
        const struct lane *lane = lane_at(ctx, ports, port, number);
        const struct waiting_frame *waiting = wd_fifo_at(ctx, &lane->frames, view.started[number]++);
        const wd_time start = output->busy_until;
        const wd_time time = time_on_wire(output, waiting->frame.size);
        count_sent(output, &fabric->queue.span, waiting->frame.size, start,
                   time < WD_NEVER - start ? start + time : WD_NEVER);
        view.waited += (double)span_overlap(&fabric->queue.span, waiting->since, start);
        output->waiting_bytes -= waiting->frame.size;
        output->last_lane = (uint8_t)number;
        if (view.started[number] == lane->frames.count)
            output->waiting &= (uint8_t) ~(1U << number);
    }
    return view;
}

int64_t ports_queued_bytes(wd_context *ctx, const struct ports *ports) {
    const wd_time end = wd_now(ctx);
    if (ports->next_due >= end)
        return ports->held_bytes;
    int64_t bytes = 0;
    for (uint32_t port = 0; port < ports->outputs.count; port++)
        bytes += port_before(ctx, ports, port, end).output.waiting_bytes;
    return bytes;
}

static struct frame_link_row row_of_port(wd_context *ctx, const struct ports *ports, uint32_t port) {
    const struct fabric *fabric = fabric_of(ctx);
    const struct span span = span_of_run(ctx, &fabric->queue.span);
    const struct caught_up view = port_before(ctx, ports, port, span.end);
    const struct output *output = &view.output;
    struct frame_link_row row = {.link.figures.packets = output->packets};
    double waited = view.waited;
    wd_time paused = 0;
    for (uint32_t number = 0; number < fabric->plan->lane_count; number++) {
        const struct lane *lane = lane_at(ctx, ports, port, number);
        const struct lane_history *history = history_at(ctx, ports, port, number);
        row.link.figures.drops += history->drops;
        row.link.figures.losses += history->losses;
        row.link.figures.marks += history->marks;
        row.trims += history->trims;
        row.pauses += history->pauses;
        waited += lane->waited;
        for (uint32_t i = view.started[number]; i < lane->frames.count; i++)
            waited += (double)span_overlap(&span, waiting_since(ctx, lane, i), span.end);
        wd_time lane_paused = history->measured_paused_time;
        if (output->paused >> number & 1)
            lane_paused += span_overlap(&span, history->paused_since, span.end);
        if (lane_paused > paused)
            paused = lane_paused;
    }
    /* If the run ended first, the port has counted what it was still to send. */
    const wd_time busy =
        output->busy - span_overlap(&(struct span){span.end, fabric->queue.span.end}, span.end, output->busy_until);
    const double length = span.end > span.start ? (double)(span.end - span.start) : NAN;
    row.link.figures.utilisation = (double)busy / length;
    row.link.figures.mean_queue = waited / length;
    row.paused = (double)paused / length;
    return row;
}

void ports_report(wd_context *ctx, const struct ports *ports) {
    struct link_figures total = {.drops = ports->unroutable};
    int64_t trims = 0;
    int64_t pauses = 0;
    for (uint32_t port = 0; port < ports->outputs.count; port++) {
        struct frame_link_row row = row_of_port(ctx, ports, port);
        link_row_record(ctx, &frame_links_table, ports->first_port + port, &row.link, &total);
        trims += row.trims;
        pauses += row.pauses;
    }
    node_report(ctx, ports->node, ports->arrivals, &total);
    wd_report_count(ctx, "trims", trims);
    wd_report_count(ctx, "pauses", pauses);
    wd_report_max(ctx, "max_buffer", (double)ports->most_held_bytes);
    deadlock_report(ctx, ports);
}

static struct port_sample sample_port(wd_context *ctx, const void *state, uint32_t port) {
    const struct ports *ports = state;
    const struct caught_up view = port_before(ctx, ports, port, wd_now(ctx));
    const struct output *output = &view.output;
    const double unsent = fmax((double)(output->busy_until - wd_now(ctx)), 0) / output->ticks_per_byte;
    struct port_sample sample = {.bytes = (double)output->waiting_bytes,
                                 .sent_bits = 8 * ((double)output->sent_bytes - unsent)};
    for (uint32_t number = 0; number < fabric_of(ctx)->plan->lane_count; number++) {
        const struct lane_history *history = history_at(ctx, ports, port, number);
        const wd_time ongoing = output->paused >> number & 1 ? wd_now(ctx) - history->paused_since : 0;
        sample.packets += lane_at(ctx, ports, port, number)->frames.count - view.started[number];
        sample.paused_time += wd_to_units(ctx, history->paused_time + ongoing);
        sample.pauses += (double)history->pauses;
        sample.drops += (double)history->drops;
        sample.marks += (double)history->marks;
        sample.trims += (double)history->trims;
    }
    return sample;
}

static void observe_ports(wd_context *ctx, const void *state) {
    watch_sample_node(ctx, state, ((const struct ports *)state)->node, sample_port);
}

const wd_series ports_series = {PORT_SERIES_FILE, port_sample_columns, observe_ports, watch_chooses};
