/* What the NICs read and never change. */
#pragma once

#include "network/fabric.h"
#include "network/rdma/rate_control.h"

struct rdma_plan {
    struct rdma_options options;
    const struct rate_control *control;
    struct frame_format format;
    uint32_t overhead, reply_size; /* on the wire: what a data frame has besides its payload, and a whole reply */
    uint8_t data_flags, reply_flags;
    bool is_ndp, is_selective, has_one_path;
    bool finds_gaps; /* a sender takes the packets that a reply skips as lost */
    bool has_pauses, replies_heed_pauses, has_one_priority;
    bool can_lose; /* if not, no flow needs a timeout */
    wd_time min_rto;
    uint32_t first_window; /* NDP's, in packets */
    double pull_spacing;   /* from one pull to the next, in bytes on the link */
    wd_time longest_rtt;
    double greatest_bdp;
    uint32_t *positions; /* by flow, among those of its source */
};

/* One shortest path of a flow. */
struct path_figures {
    wd_time rtt; /* the delays there and back, and a payload's time on each link */
    double first_rate, least_rate;
};

/* Call before the fabric is made, which needs the plan's format. */
struct rdma_plan *rdma_plan_new(wd_builder *builder, const struct settings *settings);
/* The settings are the model's own, which a further default reaches. */
void rdma_plan_complete(wd_builder *builder, struct rdma_plan *plan, const struct fabric *fabric,
                        const struct settings *settings);

static inline uint32_t rdma_packet_count(const struct rdma_plan *plan, int64_t bytes) {
    return (uint32_t)((bytes + plan->options.mtu - 1) / plan->options.mtu);
}

static inline double path_bdp(const struct path_figures *path) {
    return (double)path->rtt * path->least_rate / (8 * TICKS_PER_SECOND);
}

/* The flow must have a path. */
struct path_figures rdma_path(const struct fabric *fabric, const struct rdma_plan *plan, uint32_t flow);
/* Sets the plan's `longest_rtt` and `greatest_bdp`, over all pairs of hosts. */
void rdma_find_longest_path(wd_builder *builder, struct rdma_plan *plan, const struct fabric *fabric);
/* The round trip, and the flow's bytes and headers at the path's least rate. WD_NEVER if it has no path. */
wd_time rdma_ideal_time(const struct fabric *fabric, uint32_t flow);
