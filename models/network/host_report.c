/* A TCP host's results and samples. A flow finishes at its destination, so that is where it is reported. */
#include "network/flow_report.h"
#include "network/host.h"

/* WD_NEVER if a signal is to start it, and this host has not heard of that. */
static wd_time start_of(wd_context *ctx, const struct host *host, uint32_t flow) {
    const wd_time start = fabric_of(ctx)->flows.items[flow].start;
    if (start != WD_NEVER)
        return start;
    const wd_time *signalled = wd_map_find(ctx, &((const struct waiting_host *)host)->starts, flow);
    return signalled ? *signalled : WD_NEVER;
}

void host_report(wd_context *ctx, const void *state) {
    const struct host *host = state;
    const struct fabric *fabric = fabric_of(ctx);
    forwarder_report(ctx, &host->forwarder);
    struct flow_totals totals = {.given_up = host->gave_up, .measured_bytes = host->measured_bytes};
    int64_t delivered = 0;
    for (uint32_t i = 0; i < host->receivers.count; i++) {
        const uint32_t flow = fabric->incoming.items[fabric->incoming.first[host->forwarder.node] + i];
        const struct receiver *receiver = wd_array_at(ctx, &host->receivers, i);
        const struct flow_figures figures = {
            .start = start_of(ctx, host, flow),
            .finish = receiver->delivered == fabric->flows.items[flow].bytes ? receiver->delivered_at : WD_NEVER,
            .ideal_fct = fabric_ideal_time(fabric, flow),
            .delivered = receiver->delivered,
            .retransmits = receiver->retransmits};
        flow_report(ctx, flow, &figures, &totals);
        delivered += receiver->delivered;
    }
    wd_report_count(ctx, "retransmits", host->retransmits);
    wd_report_count(ctx, "timeouts", host->timeouts);
    wd_report_count(ctx, "syn_timeouts", host->syn_timeouts);
    wd_report_count(ctx, "bytes_delivered", delivered);
    /* So that a table of runs under several transports has these columns in every row. */
    wd_report_count(ctx, "trims", 0);
    wd_report_count(ctx, "pauses", 0);
    flow_totals_report(ctx, &totals);
    if (fabric->flows.schedule.is_used)
        progress_report(ctx, &((const struct waiting_host *)host)->progress, &fabric->flows);
}

void host_observe(wd_context *ctx, const void *state, double *values) {
    const struct host *host = state;
    values[HOST_GOODPUT] = 8 * (double)host->measured_bytes;
    values[HOST_OPEN_FLOWS] = host->connections.count;
}

static bool observe_flow(wd_context *ctx, const void *state, uint32_t flow, double *values) {
    const struct host *host = state;
    const struct fabric *fabric = fabric_of(ctx);
    const struct connection *connection = wd_map_find(ctx, &host->connections, flow);
    if (!connection) { /* the host keeps nothing of a closed one, not even which of them it has given up */
        values[FLOW_THROUGHPUT] = 8 * (double)fabric->flows.items[flow].bytes;
        return start_of(ctx, host, flow) < wd_now(ctx) && fabric->routes[flow].there != NO_ROUTE && host->gave_up == 0;
    }
    const struct sender *sender = &connection->sender;
    values[FLOW_THROUGHPUT] =
        8 * (double)bytes_before(fabric->flows.items[flow].bytes, sender->board.acked, fabric->format.payload);
    values[FLOW_WINDOW] = sender->window.size * fabric->format.payload;
    values[FLOW_IN_FLIGHT] = (double)sender->board.in_flight * fabric->format.payload;
    return true;
}

static void sample_flows(wd_context *ctx, const void *state) {
    flows_sample(ctx, state, ((const struct host *)state)->forwarder.node, observe_flow);
}

const wd_series host_flow_series = FLOW_SERIES(sample_flows);
