/* What a node's `struct ports` holds in its containers, for the files of this folder. */
#pragma once

#include "network/ports/plan.h"
#include "network/ports/ports.h"

/* All that a frame touches if it finds its port idle, in the size of a cache line. */
struct output {
    wd_time busy_until;
    wd_time data_until; /* from then on, only urgent frames keep it busy */
    double ticks_per_byte;
    int64_t sent_bytes, waiting_bytes;
    wd_time busy; /* within the span, like the next */
    int64_t packets;
    uint8_t waiting, paused; /* a bit for each lane */
    uint8_t last_lane;
    bool is_listed; /* in the node's `due` */
    bool can_lose;
};

/* One priority of one port, in both directions. */
struct lane {
    wd_fifo frames;  /* each a struct waiting_frame */
    bool is_pausing; /* it has told the neighbour to stop */
    int64_t bytes;
    double waited; /* frames times ticks, for those that have left */
    /* What came in by this port and is still in the node. */
    int64_t ingress_bytes, headroom_bytes;
    wd_time paused_since, paused_time; /* by the neighbour; the second is for pauses that are over */
    /* Within the span. Those of urgent frames count in the first lane. */
    wd_time measured_paused_time;
    int64_t drops, losses, marks, trims, pauses;
};

/* An item ends after the plan's `frame_bytes` of the frame. */
struct waiting_frame {
    wd_time since;
    uint32_t ingress;
    struct frame frame;
};

static inline const struct output *output_at(wd_context *ctx, const struct ports *ports, uint32_t port) {
    return wd_array_at(ctx, &ports->outputs, port);
}

static inline size_t lane_position(const struct port_plan *plan, uint32_t port, uint32_t lane) {
    return (size_t)port * plan->lane_count + lane;
}

static inline const struct lane *lane_at(wd_context *ctx, const struct ports *ports, uint32_t port, uint32_t lane) {
    return wd_array_at(ctx, &ports->lanes, lane_position(fabric_of(ctx)->plan, port, lane));
}

/* Has the node look at its paused lanes once they may have stalled. */
void deadlock_suspect(wd_context *ctx, struct ports *ports);
/* For when the node's `next_check` has come. */
void deadlock_check(wd_context *ctx, struct ports *ports);
void deadlock_take_probe(wd_context *ctx, struct ports *ports, const wd_message *input);
void deadlock_report(wd_context *ctx, const struct ports *ports);
