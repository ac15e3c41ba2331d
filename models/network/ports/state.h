/* What a node's `struct ports` holds in its containers, for the files of this folder. */
#pragma once

#include "network/ports/plan.h"
#include "network/ports/ports.h"

#define OUT_OF_LINE __attribute__((noinline))

/* All that a frame touches if it finds its port idle, in the size of a cache line. */
struct output {
    wd_time busy_until; /* if a lane is ready, its next frame starts just then */
    wd_time data_until; /* from then on, only urgent frames keep it busy */
    double ticks_per_byte;
    int64_t sent_bytes, waiting_bytes;
    wd_time busy; /* within the span, like the next */
    int64_t packets;
    uint32_t next_soon;      /* in the node's chain, which ends with NO_PORT */
    uint8_t waiting, paused; /* a bit for each lane */
    uint8_t last_lane;
    uint8_t is_listed : 1, can_lose : 1;
};

/* One priority of one port, in both directions. */
struct lane {
    wd_fifo frames;  /* each a struct waiting_frame */
    bool is_pausing; /* it has told the neighbour to stop */
    int64_t bytes;
    double waited; /* frames times ticks, for those that have left */
    /* What came in by this port and is still in the node. */
    int64_t ingress_bytes, headroom_bytes;
};

/* The rest of a lane, which few frames touch. */
struct lane_history {
    uint64_t draws;
    wd_time paused_since, paused_time; /* by the neighbour; the second is for pauses that are over */
    /* Within the span. Losses, and drops of urgent frames, count in the first lane. */
    wd_time measured_paused_time;
    int64_t drops, losses, marks, trims, pauses;
};

/* An item ends after the plan's `frame_bytes` of the frame. */
struct waiting_frame {
    wd_time since;
    uint32_t ingress, unused;
    struct frame frame;
};

static inline size_t waiting_size(const struct port_plan *plan) {
    return offsetof(struct waiting_frame, frame) + plan->frame_bytes;
}

/* One port of a node, as a transition works on it. */
struct egress {
    const struct fabric *fabric;
    struct ports *ports;
    struct output *output;
    uint32_t port;
    wd_time now; /* of the work in hand, which is earlier than wd_now for a pause that a past departure ends */
};

static inline wd_time later(wd_time a, wd_time b) {
    return a > b ? a : b;
}

static inline int64_t least_bytes(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline const struct output *output_at(wd_context *ctx, const struct ports *ports, uint32_t port) {
    return wd_array_at(ctx, &ports->outputs, port);
}

static inline struct egress open_egress(wd_context *ctx, const struct fabric *fabric, struct ports *ports,
                                        uint32_t port, wd_time now) {
    return (struct egress){fabric, ports, wd_array_edit(ctx, &ports->outputs, port), port, now};
}

static inline size_t lane_position(const struct port_plan *plan, uint32_t port, uint32_t lane) {
    return (size_t)port * plan->lane_count + lane;
}

static inline const struct lane *lane_at(wd_context *ctx, const struct ports *ports, uint32_t port, uint32_t lane) {
    return wd_array_at(ctx, &ports->lanes, lane_position(fabric_of(ctx)->plan, port, lane));
}

static inline struct lane *edit_lane(wd_context *ctx, const struct egress *egress, uint32_t lane) {
    return wd_array_edit(ctx, &egress->ports->lanes, lane_position(egress->fabric->plan, egress->port, lane));
}

static inline const struct lane_history *history_at(wd_context *ctx, const struct ports *ports, uint32_t port,
                                                    uint32_t lane) {
    return wd_array_at(ctx, &ports->histories, lane_position(fabric_of(ctx)->plan, port, lane));
}

static inline struct lane_history *edit_history(wd_context *ctx, const struct egress *egress, uint32_t lane) {
    return wd_array_edit(ctx, &egress->ports->histories, lane_position(egress->fabric->plan, egress->port, lane));
}

static inline bool is_measured(const struct egress *egress, wd_time time) {
    return span_holds(&egress->fabric->queue.span, time);
}

/* A bit for each lane that has frames and is not paused. */
static inline uint32_t ready_lanes(const struct output *output) {
    return output->waiting & ~(uint32_t)output->paused;
}

/* Whether a frame's turn has come by this time. */
static inline bool output_is_due(const struct output *output, wd_time time) {
    return (ready_lanes(output) & -(uint32_t)(output->busy_until <= time)) != 0;
}

/* Whether queues_drain may have work: a frame is due, or urgent ones have had the line for long. The processor could
 * predict no single one of the conditions, so they make one branch. */
static inline bool output_may_drain(const struct port_plan *plan, const struct output *output, wd_time now) {
    const uint32_t is_due = output->busy_until <= now;
    const uint32_t may_starve = output->busy_until - output->data_until > plan->least_urgent_run;
    return (ready_lanes(output) & -(is_due | may_starve)) != 0;
}

/* The ready lane whose turn it is. */
static inline uint32_t next_lane(const struct port_plan *plan, const struct output *output) {
    const uint32_t ready = ready_lanes(output);
    const uint32_t after_last = ready & ~1U << output->last_lane;
    return (uint32_t)__builtin_ctz(after_last != 0 && !plan->is_strict ? after_last : ready);
}

/* Each lane has its own random numbers, as the atomic's would depend on the order in which the ports catch up. */
static inline double draw_fraction(wd_context *ctx, const struct egress *egress, uint32_t lane) {
    const uint64_t key = scramble(egress->ports->random_key + (uint64_t)egress->port * PRIORITIES + lane);
    return (double)(int64_t)(scramble(key + edit_history(ctx, egress, lane)->draws++) >> 11) * 0x1p-53;
}

/* ---- queues.c ---- */

/* For a data frame that may have to wait. Its bytes beyond those in use need not be set. */
void queues_admit(wd_context *ctx, const struct egress *egress, struct waiting_frame *arrival);
/* Starts the frames whose turn has come by now, each at its own time: at one port, or at all. */
void queues_drain(wd_context *ctx, const struct egress *egress);
void queues_catch_up(wd_context *ctx, struct ports *ports, wd_time now);
/* For a port at which a pause has just ended. */
void queues_resume(wd_context *ctx, const struct egress *egress);

/* ---- deadlock.c ---- */

/* Has the node look at its paused lanes once they may have stalled. */
void deadlock_suspect(wd_context *ctx, struct ports *ports, wd_time now);
/* For when the node's `next_check` has come. */
void deadlock_check(wd_context *ctx, struct ports *ports);
void deadlock_take_probe(wd_context *ctx, struct ports *ports, const wd_message *input);
void deadlock_report(wd_context *ctx, const struct ports *ports);
