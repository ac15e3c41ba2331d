/* Flows and their schedule while a pattern or a reader puts them together. All its memory is wd_scratch. */
#pragma once

#include "network/traffic/schedule.h"

/* A task's signal to one of its targets. */
struct edge {
    uint32_t task;
    signal_target target;
    bool at_start;
};

struct draft {
    const wd_reader *input; /* where a refusal points */
    struct flows flows;
    struct edge *edges;
    size_t edge_count;
};

/* These return its position. */
uint32_t draft_add_flow(struct draft *draft, struct flow flow);
uint32_t draft_add_task(struct draft *draft, struct task task);
/* A task signals its targets in the order in which they were added. */
void draft_add_edge(struct draft *draft, struct edge edge);
void draft_add_failed_link(struct draft *draft, uint32_t link);
struct flows draft_finish(struct draft *draft);

/* What never gets the signals that it needs, even if every receive is matched and every flow ends that can. */
struct stuck {
    size_t flows, tasks;
    uint32_t first_flow, first_task;
};

/* `is_endless` is by flow, or NULL if all can end. */
struct stuck find_stuck(wd_builder *builder, const struct flows *flows, const bool *is_endless);

/* A flow with HPCC's usual priority and port. */
static inline struct flow plain_flow(uint32_t source, uint32_t destination, int64_t bytes, wd_time start) {
    return (struct flow){source, destination, bytes, start, .port = DEFAULT_PORT, .priority = DEFAULT_PRIORITY};
}
