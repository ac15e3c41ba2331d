/* A NIC's results and samples. A flow finishes at its source, so that is where it is reported. */
#include "network/flow_report.h"
#include "network/rdma/nic.h"

#include <math.h>

/* With the counts of an open flow up to date. */
static struct outcome outcome_so_far(wd_context *ctx, const struct nic *nic, uint32_t flow) {
    struct outcome outcome =
        *(const struct outcome *)wd_array_at(ctx, &nic->outcomes, fabric_of(ctx)->rdma->positions[flow]);
    if (outcome.phase == FLOW_OPEN) {
        const struct rdma_sender *sender = flow_table_find(ctx, &nic->senders, flow);
        outcome.acknowledged_bytes = rdma_sender_acknowledged_bytes(ctx, sender);
        outcome.retransmits = sender->retransmits;
    }
    return outcome;
}

void nic_report(wd_context *ctx, const void *state) {
    const struct nic *nic = state;
    const struct fabric *fabric = fabric_of(ctx);
    ports_report(ctx, &nic->ports);
    struct flow_totals totals = {.measured_bytes = nic->measured_bytes};
    int64_t retransmits = 0;
    for (uint32_t i = 0; i < nic->outcomes.count; i++) {
        const uint32_t flow = fabric->outgoing.items[fabric->outgoing.first[nic->ports.node] + i];
        const struct outcome outcome = outcome_so_far(ctx, nic, flow);
        const struct flow_figures figures = {.start = outcome.phase == FLOW_UNSTARTED ? fabric->flows.items[flow].start
                                                                                      : outcome.start,
                                             .finish = outcome.phase == FLOW_FINISHED ? outcome.end : WD_NEVER,
                                             .ideal_fct = rdma_ideal_time(fabric, flow),
                                             .delivered = outcome.acknowledged_bytes,
                                             .retransmits = outcome.retransmits};
        flow_report(ctx, flow, &figures, &totals);
        totals.given_up += outcome.phase == FLOW_GIVEN_UP;
        retransmits += outcome.retransmits;
    }
    wd_report_count(ctx, "retransmits", retransmits);
    wd_report_count(ctx, "timeouts", nic->timeouts);
    wd_report_count(ctx, "bytes_delivered", nic->delivered_bytes);
    flow_totals_report(ctx, &totals);
    progress_report(ctx, &nic->progress, &fabric->flows);
}

void nic_observe(wd_context *ctx, const void *state, double *values) {
    const struct nic *nic = state;
    values[HOST_GOODPUT] = 8 * (double)nic->measured_bytes;
    values[HOST_OPEN_FLOWS] = flow_table_count(&nic->senders);
}

static bool observe_flow(wd_context *ctx, const void *host, uint32_t flow, double *values) {
    const struct nic *nic = host;
    const struct rdma_plan *plan = fabric_of(ctx)->rdma;
    const struct outcome outcome = outcome_so_far(ctx, nic, flow);
    values[FLOW_THROUGHPUT] = 8 * (double)outcome.acknowledged_bytes;
    const struct rdma_sender *sender = flow_table_find(ctx, &nic->senders, flow);
    if (sender) {
        values[FLOW_IN_FLIGHT] = (double)(sender->pace.sent - sender->acknowledged.count) * sender->pace.mtu;
        if (!plan->is_ndp)
            values[FLOW_RATE] = sender->pace.rate;
        if (isfinite(rdma_sender_window(plan, sender)))
            values[FLOW_WINDOW] = rdma_sender_window(plan, sender);
    }
    return outcome.phase != FLOW_UNSTARTED;
}

static void sample_flows(wd_context *ctx, const void *state) {
    flows_sample(ctx, state, ((const struct nic *)state)->ports.node, observe_flow);
}

const wd_series nic_flow_series = FLOW_SERIES(sample_flows);
