/* All that the nodes read and never change. Every rank derives it from the same topology and flows. */
#pragma once

#include "network/ports/frame.h"
#include "network/traffic/traffic.h"

#define NO_ROUTE 0          /* in place of a path's first step */
#define PATH_END UINT32_MAX /* in place of a port */
#define NO_CAPTURE UINT32_MAX

/* One end of a link. A node's ports are consecutive, and those that lead to its leaves come last. */
struct port {
    struct line line;
    wd_time least_time; /* of any packet on the line; with the link's delay, this is the coupling's */
    uint32_t peer;      /* the node at the other end */
    uint32_t opposite;  /* and its port */
};

struct route {
    uint32_t there, back; /* positions in `paths` */
    uint32_t receiver;    /* the flow's position among those that its destination receives */
};

/* Items grouped by node: those of node n are from first[n] to before first[n + 1]. */
struct groups {
    uint32_t *first, *items;
};

struct fabric {
    struct queue_options queue;
    struct queue_options
        own_queue; /* for a host's own packets, which wait their turn and are never dropped or marked */
    struct tcp_options tcp;
    struct frame_format format;
    const struct port_plan *plan; /* NULL under TCP, whose ports are plain FIFOs */
    const struct rdma_plan *rdma; /* as is this */
    const struct tables *tables;  /* NULL if each flow keeps to its paths, whatever happens */
    const struct path_choice *path_choice;
    const void *path_parameters;
    bool is_plain;    /* there are no tables, and no port is watched */
    bool keeps_paths; /* as long as no failure is in the way */
    bool sprays;
    uint64_t junction_key;           /* from the seed */
    const struct failures *failures; /* NULL if there are none */
    wd_time switch_latency;
    double rate_of_one_tick; /* in bit/s, if a byte took one tick */
    const bool *is_watched;  /* by port; NULL if none is */
    struct topology topology;
    struct flows flows;

    struct port *ports;
    struct groups links;    /* by port */
    struct groups outgoing; /* flows, in order of their start */
    struct groups incoming;
    struct groups watched_flows; /* by source; NULL if there are none */
    struct route *routes;
    uint32_t *paths;                       /* runs of ports, each closed by PATH_END */
    const struct hpcc_output *hpcc_output; /* NULL if none is wanted */
    uint32_t *captures; /* by port, the file for the packets that arrive there; NULL if there is none at all */
};

/* Groups the numbers below `count` by their keys, keeping their order. The memory lasts for the run. */
struct groups group_by(wd_builder *builder, const uint32_t *keys, size_t count, uint32_t key_count);

static inline uint32_t group_size(const struct groups *groups, uint32_t key) {
    return groups->first[key + 1] - groups->first[key];
}

static inline const struct link *fabric_link(const struct fabric *fabric, uint32_t port) {
    return &fabric->topology.links[fabric->links.items[port]];
}

/* The node that has this port. */
static inline uint32_t fabric_owner(const struct fabric *fabric, uint32_t port) {
    return fabric->ports[fabric->ports[port].opposite].peer;
}

static inline size_t fabric_port_count(const struct fabric *fabric) {
    return 2 * (size_t)fabric->topology.link_count;
}

/* From a bit's leaving the port until the next node can act on it. */
static inline wd_time fabric_delay(const struct fabric *fabric, uint32_t port) {
    const wd_time delay = fabric_link(fabric, port)->delay;
    if (fabric->topology.nodes[fabric->ports[port].peer].role == ROLE_HOST)
        return delay;
    return delay < WD_NEVER - fabric->switch_latency ? delay + fabric->switch_latency : WD_NEVER;
}

/* The format is NULL for TCP. */
struct fabric *fabric_new(wd_builder *builder, const struct settings *settings, const struct frame_format *format);
/* A host with a single link, to a switch. No path leads through it. */
bool fabric_is_leaf(const struct fabric *fabric, uint32_t node);
/* The completion time of a flow that has its paths to itself and is never held back by its window. */
wd_time fabric_ideal_time(const struct fabric *fabric, uint32_t flow);

/* The root, whose pods hold the switches and the hosts. */
wd_coupled *fabric_couple(wd_builder *builder, const struct fabric *fabric, const wd_atomic *host);
