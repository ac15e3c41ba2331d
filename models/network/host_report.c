/* A host's results, and the rows of the flows that end at it. */
#include "network/host.h"

struct flow_row {
    const char *src, *dst;
    int64_t bytes;
    wd_time start, fct;
    int64_t delivered, retransmits;
    wd_time ideal_fct;
    int64_t flow;
};

const wd_table flows_table = {"flows.csv", (const wd_field[]){{WD_FIELD(struct flow_row, src, WD_TEXT)},
                                                              {WD_FIELD(struct flow_row, dst, WD_TEXT)},
                                                              {WD_FIELD(struct flow_row, bytes, WD_INTEGER)},
                                                              {WD_FIELD(struct flow_row, start, WD_TIME)},
                                                              {WD_FIELD(struct flow_row, fct, WD_TIME)},
                                                              {WD_FIELD(struct flow_row, delivered, WD_INTEGER)},
                                                              {WD_FIELD(struct flow_row, retransmits, WD_INTEGER)},
                                                              {WD_FIELD(struct flow_row, ideal_fct, WD_TIME)},
                                                              {WD_FIELD(struct flow_row, flow, WD_INTEGER)},
                                                              {0}}};

/* Returns whether it finished. */
static bool report_flow(wd_context *ctx, uint32_t number, const struct receiver *receiver) {
    const struct fabric *fabric = fabric_of(ctx);
    const struct flow *flow = &fabric->flows.items[number];
    const bool finished = receiver->delivered == flow->bytes;
    struct node_name names[2];
    const struct flow_row row = {topology_name(&fabric->topology, flow->source, &names[0]),
                                 topology_name(&fabric->topology, flow->destination, &names[1]),
                                 flow->bytes,
                                 flow->start,
                                 finished ? receiver->delivered_at - flow->start : WD_NEVER,
                                 receiver->delivered,
                                 receiver->retransmits,
                                 fabric_ideal_time(fabric, number),
                                 number};
    wd_record(ctx, &flows_table, &row);
    if (finished)
        wd_report_sample(ctx, "_fct", wd_to_units(ctx, row.fct));
    return finished;
}

void host_report(wd_context *ctx, const void *state) {
    const struct host *host = state;
    const struct fabric *fabric = fabric_of(ctx);
    forwarder_report(ctx, &host->forwarder);
    int64_t completed = 0;
    int64_t unreachable = 0;
    for (uint32_t i = 0; i < host->receivers.count; i++) {
        const uint32_t flow = fabric->incoming.items[fabric->incoming.first[host->forwarder.node] + i];
        completed += report_flow(ctx, flow, wd_array_at(ctx, &host->receivers, i));
        unreachable += fabric->routes[flow].there == NO_ROUTE;
    }
    wd_report_count(ctx, "retransmits", host->retransmits);
    wd_report_count(ctx, "timeouts", host->timeouts);
    wd_report_count(ctx, "syn_timeouts", host->syn_timeouts);
    wd_report_count(ctx, "hosts", 1);
    wd_report_count(ctx, "flows", host->receivers.count);
    wd_report_count(ctx, "flows_completed", completed);
    wd_report_count(ctx, "flows_unreachable", unreachable);
    wd_report_count(ctx, "flows_given_up", host->gave_up);
    wd_report_count(ctx, "flows_unfinished", 0); /* takes its place in the list; the model's summary sets it */
    wd_report_count(ctx, "_measured_bytes", host->measured_bytes);
    const struct span span = span_of_run(ctx, &fabric->queue.span);
    wd_report_max(ctx, "_span", wd_to_units(ctx, span.end - span.start));
}
