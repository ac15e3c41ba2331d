/* Base round trips, as HPCC's simulator defines them. */
#include "network/rdma/plan.h"

#include <math.h>

/* Ports that the searches for the longest path may look at: some milliseconds' work. */
static const double SEARCH_BUDGET = 4e6;

static struct path_figures extended(const struct fabric *fabric, const struct rdma_plan *plan, struct path_figures path,
                                    uint32_t port) {
    const struct link *link = fabric_link(fabric, port);
    const double rtt = (double)path.rtt + 2 * (double)fabric_delay(fabric, port) +
                       (double)line_time(&fabric->ports[port].line, plan->format.payload);
    path.rtt = (wd_time)fmin(rtt, LONGEST_TIME * TICKS_PER_SECOND);
    if (path.first_rate == 0)
        path.first_rate = path.least_rate = link->rate;
    if (link->rate < path.least_rate)
        path.least_rate = link->rate;
    return path;
}

struct path_figures rdma_path(const struct fabric *fabric, const struct rdma_plan *plan, uint32_t flow) {
    struct path_figures path = {0};
    for (const uint32_t *port = &fabric->paths[fabric->routes[flow].there]; *port != PATH_END; port++)
        path = extended(fabric, plan, path, *port);
    return path;
}

wd_time rdma_ideal_time(const struct fabric *fabric, uint32_t flow) {
    if (fabric->routes[flow].there == NO_ROUTE)
        return WD_NEVER;
    const struct rdma_plan *plan = fabric->rdma;
    const struct path_figures path = rdma_path(fabric, plan, flow);
    const int64_t bytes = fabric->flows.items[flow].bytes;
    const double on_wire = (double)(bytes + rdma_packet_count(plan, bytes) * plan->options.header);
    const double time = (double)path.rtt + round(on_wire * (8 * TICKS_PER_SECOND / path.least_rate));
    return time < 0x1p63 ? (wd_time)time : WD_NEVER;
}

struct search {
    const struct fabric *fabric;
    struct rdma_plan *plan;
    struct path_figures *paths; /* by node */
    uint32_t *reached_from;     /* by node: the latest source that reached it, plus one */
    uint32_t *queue;
};

static void search_from(const struct search *search, uint32_t source) {
    const struct fabric *fabric = search->fabric;
    struct rdma_plan *plan = search->plan;
    search->queue[0] = source;
    search->reached_from[source] = source + 1;
    search->paths[source] = (struct path_figures){0};
    for (size_t next = 0, count = 1; next < count; next++) {
        const uint32_t node = search->queue[next];
        for (uint32_t port = fabric->links.first[node]; port < fabric->links.first[node + 1]; port++) {
            const uint32_t peer = fabric->ports[port].peer;
            if (search->reached_from[peer] == source + 1)
                continue;
            search->reached_from[peer] = source + 1;
            const struct path_figures path = search->paths[peer] = extended(fabric, plan, search->paths[node], port);
            if (fabric->topology.nodes[peer].role & ROLE_SWITCH)
                search->queue[count++] = peer;
            if (!(fabric->topology.nodes[peer].role & ROLE_HOST))
                continue;
            if (path.rtt > plan->longest_rtt)
                plan->longest_rtt = path.rtt;
            if (path_bdp(&path) > plan->greatest_bdp)
                plan->greatest_bdp = path_bdp(&path);
        }
    }
}

/* Whether two hosts hang from one switch by like links, and so have the same paths. */
static bool are_twins(const struct fabric *fabric, uint32_t a, uint32_t b) {
    if (!fabric_is_leaf(fabric, a) || !fabric_is_leaf(fabric, b))
        return false;
    const uint32_t port = fabric->links.first[a];
    const uint32_t other = fabric->links.first[b];
    return fabric->ports[port].peer == fabric->ports[other].peer &&
           fabric_link(fabric, port)->rate == fabric_link(fabric, other)->rate &&
           fabric_link(fabric, port)->delay == fabric_link(fabric, other)->delay;
}

/* A large topology is searched from only some of its hosts, evenly spread. In a regular one, any host would do. */
void rdma_find_longest_path(wd_builder *builder, struct rdma_plan *plan, const struct fabric *fabric) {
    const uint32_t nodes = fabric->topology.node_count;
    const struct search search = {fabric, plan, wd_scratch(builder, NULL, nodes, sizeof *search.paths),
                                  wd_scratch(builder, NULL, nodes, sizeof *search.reached_from),
                                  wd_scratch(builder, NULL, nodes, sizeof *search.queue)};
    uint32_t *sources = wd_scratch(builder, NULL, nodes, sizeof *sources);
    uint32_t count = 0;
    for (uint32_t node = 0; node < nodes; node++)
        if (fabric->topology.nodes[node].role & ROLE_HOST &&
            (count == 0 || !are_twins(fabric, sources[count - 1], node)))
            sources[count++] = node;
    const uint32_t stride = (uint32_t)fmin((double)fabric_port_count(fabric) * count / SEARCH_BUDGET, count) + 1;
    for (uint32_t i = 0; i < count; i += stride)
        search_from(&search, sources[i]);
}
