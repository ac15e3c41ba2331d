/* A path choice picks one of the ports that lead on a shortest path, wherever a packet has several. See
 * docs/extending.md. */
#pragma once

#include "network/algorithm.h"

enum { PATH_STATE_SIZE = 64 };

typedef wd_time backlog_reader(wd_context *ctx, const void *owner, uint32_t port, wd_time now);

struct junction {
    wd_context *ctx; /* for the time, random numbers and wd_to_ticks */
    const void *parameters;
    /* With `has_state`: PATH_STATE_SIZE bytes for this flow and direction at this node, which start as zeros and roll
     * back by themselves. */
    void *state;
    uint32_t node, destination, flow;
    bool is_reply;
    uint64_t hash;  /* of the seed, the flow, the direction and the node */
    uint32_t count; /* of the choices: two at least */

    /* For junction_backlog. */
    wd_time now;
    const uint32_t *ports;
    const void *owner;
    backlog_reader *backlog;
    /* Spraying's own: what earlier junctions have left of the packet's number in its flow. */
    uint16_t *turn;
};

/* How long this choice's port needs for all that it already has to send. */
static inline wd_time junction_backlog(const struct junction *junction, uint32_t choice) {
    return junction->backlog(junction->ctx, junction->owner, junction->ports[choice], junction->now);
}

struct path_choice {
    struct algorithm about;
    /* Returns a number below the junction's `count`. */
    uint32_t (*choose)(const struct junction *junction);
    bool has_state;
};

enum { ROUTING_ECMP, ROUTING_SPRAY, ROUTING_ADAPTIVE }; /* their positions in the list */

/* ecmp, spray and adaptive, and then NULL. */
extern const struct algorithm *const builtin_path_choices[];
