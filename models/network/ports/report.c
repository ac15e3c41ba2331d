/* The figures of a node's ports: at the end of the run, and at each sample. */
#include "network/ports/state.h"
#include "network/ports/watch.h"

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

static struct frame_link_row row_of_port(wd_context *ctx, const struct ports *ports, uint32_t port) {
    const struct fabric *fabric = fabric_of(ctx);
    const struct span span = span_of_run(ctx, &fabric->queue.span);
    const struct output *output = output_at(ctx, ports, port);
    struct frame_link_row row = {.link.figures.packets = output->packets};
    double waited = 0;
    wd_time paused = 0;
    for (uint32_t number = 0; number < fabric->plan->lane_count; number++) {
        const struct lane *lane = lane_at(ctx, ports, port, number);
        row.link.figures.drops += lane->drops;
        row.link.figures.losses += lane->losses;
        row.link.figures.marks += lane->marks;
        row.trims += lane->trims;
        row.pauses += lane->pauses;
        waited += lane->waited;
        for (uint32_t i = 0; i < lane->frames.count; i++)
            waited += (double)span_overlap(
                &span, ((const struct waiting_frame *)wd_fifo_at(ctx, &lane->frames, i))->since, span.end);
        wd_time lane_paused = lane->measured_paused_time;
        if (output->paused >> number & 1)
            lane_paused += span_overlap(&span, lane->paused_since, span.end);
        if (lane_paused > paused)
            paused = lane_paused;
    }
    /* If the run ended first, the port has counted what it was still to send, or has yet to count a frame that is due.
     */
    wd_time busy =
        output->busy - span_overlap(&(struct span){span.end, fabric->queue.span.end}, span.end, output->busy_until);
    if (output->waiting & ~output->paused)
        busy += span_overlap(&span, output->busy_until, span.end);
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
    const struct output *output = output_at(ctx, ports, port);
    const double unsent = fmax((double)(output->busy_until - wd_now(ctx)), 0) / output->ticks_per_byte;
    struct port_sample sample = {.bytes = (double)output->waiting_bytes,
                                 .sent_bits = 8 * ((double)output->sent_bytes - unsent)};
    for (uint32_t number = 0; number < fabric_of(ctx)->plan->lane_count; number++) {
        const struct lane *lane = lane_at(ctx, ports, port, number);
        const wd_time ongoing = output->paused >> number & 1 ? wd_now(ctx) - lane->paused_since : 0;
        sample.packets += lane->frames.count;
        sample.paused_time += wd_to_units(ctx, lane->paused_time + ongoing);
        sample.pauses += (double)lane->pauses;
        sample.drops += (double)lane->drops;
        sample.marks += (double)lane->marks;
        sample.trims += (double)lane->trims;
    }
    return sample;
}

static void observe_ports(wd_context *ctx, const void *state) {
    watch_sample_node(ctx, state, ((const struct ports *)state)->node, sample_port);
}

const wd_series ports_series = {PORT_SERIES_FILE, port_sample_columns, observe_ports, watch_chooses};
