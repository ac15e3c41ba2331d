/* The rules of all ports and buffers under roce and ndp, as worked out from the parameters. */
#pragma once

#include "network/fabric.h"
#include "network/ports/discipline.h"

/* As in the switches of HPCC's simulator: what each ingress has to itself for each priority, and how far it must fall
 * below its threshold before it resumes. */
enum { RESERVED_BYTES = 4096, RESUME_MARGIN = 3072 };

struct port_rule {
    int64_t ecn_min, ecn_max;
    double ecn_slope; /* the chance of a mark for each byte above ecn_min */
    double share;     /* of the free buffer */
    int64_t room;     /* bytes that may wait in each of its queues, without PFC */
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
    struct queue_discipline discipline;
    const void *discipline_parameters;
    const struct port_rule *rules; /* by port */
    const int64_t *pools;          /* by node: the buffer that is left to share */
};

const struct port_plan *port_plan_new(wd_builder *builder, const struct fabric *fabric,
                                      const struct settings *settings);
/* TCP's ports are plain FIFOs. This refuses the parameters that only other ports could follow. */
void port_plan_refuse_for_tcp(wd_builder *builder, const struct settings *settings);
