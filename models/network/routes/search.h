/* Finds the ports that lead on a shortest path, in hops. One breadth-first search serves 64 destinations, a bit for
 * each. That gains little on a torus, which is many hops across, but there a formula gives the distances. */
#pragma once

#include "network/fabric.h"

enum { SEARCH_BATCH = 64, MOST_TORUS_PORTS = 2 * MOST_SIDES };

/* All its memory is wd_scratch. */
struct search {
    wd_builder *builder;
    const struct fabric *fabric;
    bool *is_leaf;
    /* The places at which flows end, in the order of their nodes. A leaf's place is its switch. */
    uint32_t *gateways;
    uint32_t gateway_count;
    uint64_t *leads; /* the result: by port, the destinations that it leads nearer to */

    uint64_t *reached, *fresh, *arriving; /* by node */
    uint32_t *frontier, *next_frontier;
};

struct search search_new(wd_builder *builder, const struct fabric *fabric);
/* Refuses if searching from all gateways, so many times, would take more than a few minutes. */
void search_check_effort(const struct search *search, size_t times);
/* Searches from up to SEARCH_BATCH gateways, from this one on. `is_down` is by link, and may be NULL. */
void search_run(struct search *search, uint32_t first_gateway, const bool *is_down);

static inline uint32_t search_gateway_of(const struct search *search, uint32_t node) {
    return search->is_leaf[node] ? search->fabric->ports[search->fabric->links.first[node]].peer : node;
}

/* Whether this is one of the node's ports that do not lead to its leaves. Those come first. */
static inline bool search_leads_on(const struct search *search, uint32_t node, uint32_t port) {
    return port < search->fabric->links.first[node + 1] && !search->is_leaf[search->fabric->ports[port].peer];
}

static inline bool fabric_is_torus(const struct fabric *fabric) {
    return fabric->topology.sides[0] != 0;
}

/* Lists the ports of a torus's switch that lead nearer to another, counted from its first. Returns their number. */
uint32_t torus_ports_towards(const struct fabric *fabric, uint32_t node, uint32_t gateway, uint32_t *ports);
