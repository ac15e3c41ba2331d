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
    struct frame_format format; /* zeros under TCP */
    struct topology topology;
    struct flows flows;

    struct port *ports;
    struct groups links;    /* by port */
    struct groups outgoing; /* flows, in order of their start */
    struct groups incoming;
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

/* The format is NULL for TCP. */
struct fabric *fabric_new(wd_builder *builder, const struct settings *settings, const struct frame_format *format);
/* A host with a single link, to a switch. No path leads through it. */
bool fabric_is_leaf(const struct fabric *fabric, uint32_t node);
/* The completion time of a flow that has its paths to itself and is never held back by its window. */
wd_time fabric_ideal_time(const struct fabric *fabric, uint32_t flow);

/* Sets `paths`, and each route's way there and back. */
void fabric_route(wd_builder *builder, struct fabric *fabric);
/* The root, whose pods hold the switches and the hosts. */
wd_coupled *fabric_couple(wd_builder *builder, const struct fabric *fabric, const wd_atomic *host);
