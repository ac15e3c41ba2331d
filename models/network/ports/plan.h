/* The rules of all ports and buffers under roce and ndp, as worked out from the parameters. */
#pragma once

#include "network/fabric.h"
#include "network/ports/discipline.h"

/* As in the switches of HPCC's simulator: what each ingress has to itself for each priority, and how far it must fall
 * below its threshold before it resumes. */
enum { RESERVED_BYTES = 4096, RESUME_MARGIN = 3072 };

/* Data that has waited while the line carried this many urgent frames of the least size goes next. Otherwise NDP's
 * headers could fill a link for ever. */
enum { LONGEST_URGENT_RUN = 1000 };

struct port_rule {
    int64_t ecn_min, ecn_max;
    double ecn_slope; /* the chance of a mark for each byte above ecn_min */
    double share;     /* of the free buffer */
    int64_t room;     /* bytes that may wait in each of its queues, without PFC */
    int64_t urgent_room;
};

struct port_plan {
    enum pfc_rule pfc;
    bool is_strict;
    /* Only the priorities that flows have get a queue, which is called a lane. */
    uint8_t lane_count, lane_of[PRIORITIES], priority_of[PRIORITIES];
    uint32_t frame_bytes; /* the longest message */
    int64_t most_frames;  /* in a lane */
    int64_t pause_above, resume_below;
    wd_time stall_time; /* a lane that is paused for so long is suspected of a deadlock */
    /* The least of any port's: below them, no rule need be looked up. */
    int64_t least_ecn_min;
    wd_time safe_urgent_backlog, least_urgent_run;
    bool has_own_discipline; /* it has a function to call */
    struct queue_discipline discipline;
    const void *discipline_parameters;
    const struct port_rule *rules;
    const uint32_t *rule_of; /* by port, as most share theirs */
    const int64_t *pools;    /* by node: the buffer that is left to share */
    const wd_time *lags;     /* by node: see struct ports */
};

static inline const struct port_rule *port_rule(const struct port_plan *plan, uint32_t port) {
    return &plan->rules[plan->rule_of[port]];
}

/* For the frames' format: how many switches the longest path has, up to the most that a frame can tell of. */
uint32_t port_plan_usual_hops(const struct fabric *fabric);
const struct port_plan *port_plan_new(wd_builder *builder, const struct fabric *fabric,
                                      const struct settings *settings);
/* TCP's ports are plain FIFOs. This refuses the parameters that only other ports could follow. */
void port_plan_refuse_for_tcp(wd_builder *builder, const struct settings *settings);
