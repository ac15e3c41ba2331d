/* What a run shows of its flows, under every transport: flows.csv, the results, and samples. */
#pragma once

#include "network/node.h"

extern const wd_table flows_table;

struct flow_figures {
    wd_time start, finish; /* WD_NEVER if it has not come to that */
    wd_time ideal_fct;
    int64_t delivered, retransmits;
};

/* One host's sums. */
struct flow_totals {
    int64_t flows, completed, unreachable, given_up;
    wd_time last_finish;
    int64_t measured_bytes;
};

/* Records the flow's row, and counts it in all but `given_up` and `measured_bytes`. */
void flow_report(wd_context *ctx, uint32_t flow, const struct flow_figures *figures, struct flow_totals *totals);
void flow_totals_report(wd_context *ctx, const struct flow_totals *totals);
void flows_summarize(wd_results *results, const void *parameters);

/* The part of a packet's payload that came over its last link within the span. Counting a packet whole, or when a
 * gap before it is filled, would let goodput exceed the link's rate. */
static inline int64_t payload_in_span(const struct span *span, wd_time on_wire, int64_t payload, wd_time now) {
    const wd_time within = span_overlap(span, now - on_wire, now);
    if (within == on_wire)
        return payload;
    return now < span->end ? (int64_t)((__int128_t)payload * within / on_wire) : 0;
}

/* ---- For --sample ---- */

enum { HOST_GOODPUT, HOST_OPEN_FLOWS };
extern const wd_observable host_observables[];

/* A rate or window that the flow does not have is NaN. */
enum { FLOW_THROUGHPUT, FLOW_RATE, FLOW_WINDOW, FLOW_IN_FLIGHT, FLOW_COLUMNS };
extern const wd_observable flow_columns[];

/* Sets the fabric's `watched_flows` from the parameter `watch_flows`. */
void flows_watch(wd_builder *builder, struct fabric *fabric, const char *list);
bool host_has_watched_flows(const void *parameters, uint32_t index);

/* Fills in the columns, with the acknowledged bits as the throughput. False if the flow is to have no row. */
typedef bool flow_observer(wd_context *ctx, const void *host, uint32_t flow, double *values);
void flows_sample(wd_context *ctx, const void *host, uint32_t node, flow_observer *observe);

#define FLOW_SERIES(observe)                                                                                           \
    { "flow-samples.csv", flow_columns, (observe), host_has_watched_flows }
