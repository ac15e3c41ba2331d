/* How a packet finds its way. It carries a route, which is one word: a position in the fabric's paths, or else its
 * destination, which each node looks up in the tables. Under ecmp a packet keeps to its flow's path for as long as
 * that is a shortest one, so a failure moves only the flows that it hits. */
#pragma once

#include "network/routes/bits.h"
#include "network/routes/path_choice.h"
#include "network/routes/tables.h"

#define ROUTE_BY_TABLES (UINT32_C(1) << 31)
#define NO_PORT UINT32_MAX

/* A packet at a node, and what a path choice may ask of that node. */
struct traveller {
    uint32_t node, first_port, flow;
    bool is_reply;
    uint32_t route;
    uint16_t turn;
    wd_time now;
    const void *owner;
    backlog_reader *backlog;
    wd_map *path_states;
};

/* The node's port, counted from its first, with the route and the turn that the packet has from there on. */
struct heading {
    uint32_t port; /* NO_PORT if failures have left no path */
    uint32_t route;
    uint16_t turn;
};

/* Sets the fabric's paths and routes, its path choice, and its tables if it needs any. */
void routes_plan(wd_builder *builder, struct fabric *fabric, const struct settings *settings);
void paths_walk(struct search *search, struct fabric *fabric);
/* Whether the path choice is sure to look at no queue. */
bool routes_are_oblivious(const struct fabric *fabric);
/* By port, about how many packets it will send. This is wd_scratch memory. */
double *routes_estimate_packets(wd_builder *builder, const struct fabric *fabric);

static inline uint32_t route_target(const struct fabric *fabric, uint32_t flow, bool is_reply) {
    return is_reply ? fabric->flows.items[flow].source : fabric->flows.items[flow].destination;
}

static inline uint32_t route_first_step(const struct fabric *fabric, uint32_t flow, bool is_reply) {
    return is_reply ? fabric->routes[flow].back : fabric->routes[flow].there;
}

static inline uint32_t route_start(const struct fabric *fabric, uint32_t flow, bool is_reply) {
    if (!fabric->keeps_paths)
        return ROUTE_BY_TABLES | route_target(fabric, flow, is_reply);
    return route_first_step(fabric, flow, is_reply);
}

static inline bool route_ends_at(const struct fabric *fabric, uint32_t route, uint32_t node) {
    return route & ROUTE_BY_TABLES ? route == (ROUTE_BY_TABLES | node) : fabric->paths[route] == PATH_END;
}

struct heading route_by_tables(wd_context *ctx, const struct fabric *fabric, const struct traveller *traveller);

/* The same, for a fabric without tables. */
static inline struct heading route_by_path(const struct fabric *fabric, uint32_t first_port, uint32_t route,
                                           uint16_t turn) {
    return (struct heading){fabric->paths[route] - first_port, route + 1, turn};
}
