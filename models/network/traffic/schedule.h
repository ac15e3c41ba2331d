/* Flows that wait for flows.
 *
 * When a flow is sent or received, its host gives a signal to the flow's target. That is another flow, which starts, or
 * a task, which counts its signals and then gives its own. Every flow and task belongs to one host, and most signals
 * stay there. Only htsim's triggers cross to another host, in no time, over one of the schedule's wires. */
#pragma once

#include "network/traffic/mailbox.h"
#include "network/traffic/message_order.h"

/* What a task does when it has the signals that it needs. */
enum task_kind {
    TASK_JOIN,    /* signals all its targets */
    TASK_BARRIER, /* the same, and takes no notice of further signals */
    TASK_DEALER,  /* signals its next target, and does so again on each further signal */
    /* These three first wait until their processor is free, and then signal the targets that wait for their start. */
    TASK_SEND,    /* and nothing more: its flow is among those. The next task is its message's arrival. */
    TASK_RECEIVE, /* signals the rest when it is matched with an arrival */
    TASK_COMPUTE, /* holds the processor for its duration, and then signals the rest */
    TASK_ARRIVAL, /* offers a message to the host's receives */
};

struct task {
    uint32_t host;
    uint32_t needed;       /* signals; with 0 it runs at time 0 */
    uint32_t first_target; /* in the schedule's `targets`; its last is before the next task's first */
    uint32_t start_targets;
    uint16_t kind, processor;
    union {
        wd_time duration;
        struct envelope envelope;
    };
};

#define FLOW_TARGET_BIT 0x80000000U

static inline signal_target flow_target(size_t flow) {
    return FLOW_TARGET_BIT | (uint32_t)flow;
}

static inline signal_target task_target(size_t task) {
    return (uint32_t)task + 1;
}

static inline bool is_flow_target(signal_target target) {
    return target & FLOW_TARGET_BIT;
}

/* The flow's or the task's position. */
static inline uint32_t target_number(signal_target target) {
    return is_flow_target(target) ? target & ~FLOW_TARGET_BIT : target - 1;
}

static inline uint32_t target_host(const struct flows *flows, signal_target target) {
    const uint32_t number = target_number(target);
    return is_flow_target(target) ? flows->items[number].source : flows->schedule.tasks[number].host;
}

static inline uint32_t task_target_count(const struct schedule *schedule, uint32_t task) {
    const uint32_t end =
        task + 1 < schedule->task_count ? schedule->tasks[task + 1].first_target : schedule->target_count;
    return end - schedule->tasks[task].first_target;
}

/* The host at the other end of this one's wire with that number, or NO_NODE if it has fewer. */
uint32_t schedule_wire_end(const struct schedule *schedule, uint32_t host, uint32_t wire);

/* ---- Running it ---- */

/* How far one host has come. It is a part of the host's state. */
struct progress {
    uint32_t host;
    wd_heap agenda;    /* signals and the steps of tasks, by when they are due */
    wd_map signals;    /* by task, those that it has had while it needs more */
    wd_map busy_until; /* by processor */
    struct mailbox mailbox;
    struct message_order order;
    wd_time last_task; /* when one last ended */
};

/* What the host is to do for the schedule. */
struct errand {
    bool starts_flow;
    uint32_t flow;
    /* Otherwise it sends the target, with no delay, over its wire with this number. */
    uint32_t wire;
    signal_target target;
};

void progress_init(wd_context *ctx, struct progress *progress, const struct flows *flows, uint32_t host);
/* For a flow's `on_sent` and `on_received`, each once, and for a target that came over a wire. */
void progress_signal(wd_context *ctx, struct progress *progress, signal_target target);
/* Does what is due now, up to the next errand. False once nothing is due. */
bool progress_next_errand(wd_context *ctx, struct progress *progress, const struct flows *flows, struct errand *errand);
void progress_report(wd_context *ctx, const struct progress *progress, const struct flows *flows);

/* When progress_next_errand has more to do. */
static inline wd_time progress_due(wd_context *ctx, const struct progress *progress) {
    return progress->agenda.count > 0 ? wd_heap_top_priority(ctx, &progress->agenda) : WD_NEVER;
}
