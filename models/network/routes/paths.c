/* Per-flow ECMP. Each flow's two paths are walked once, before the run, so memory grows with the flows and no node
 * holds a table. */
#include "network/routes/route.h"
#include "network/routes/search.h"

enum { MOST_STEPS = 1000000000, STREAM_ECMP = 100 };

struct walker {
    struct search *search;
    uint32_t *nearest; /* room for any node's ports */
    uint32_t *paths;
    size_t steps, capacity;
};

/* Trip 2f is the way there of flow f, and the next is its way back. */
static uint32_t trip_target(const struct fabric *fabric, uint32_t trip) {
    return route_target(fabric, trip / 2, trip % 2);
}

static uint32_t list_nearest(const struct walker *walker, uint32_t node, uint32_t gateway, size_t bit) {
    const struct search *search = walker->search;
    const uint32_t first = search->fabric->links.first[node];
    if (search->is_leaf[node]) {
        walker->nearest[0] = 0;
        return 1;
    }
    if (fabric_is_torus(search->fabric))
        return torus_ports_towards(search->fabric, node, gateway, walker->nearest);
    uint32_t count = 0;
    for (uint32_t port = first; search_leads_on(search, node, port); port++)
        if (search->leads[port] >> bit & 1)
            walker->nearest[count++] = port - first;
    return count;
}

static void add_step(struct walker *walker, uint32_t port) {
    wd_builder *builder = walker->search->builder;
    if (walker->steps == MOST_STEPS)
        wd_refuse(builder, "network: the flows' paths have more than %d hops in all", MOST_STEPS);
    if (walker->steps == walker->capacity) {
        walker->capacity = 2 * walker->capacity + SEARCH_BATCH;
        walker->paths = wd_scratch(builder, walker->paths, walker->capacity, sizeof *walker->paths);
    }
    walker->paths[walker->steps++] = port;
}

/* Where several ports lead nearest, a hash of the trip and the node picks one. */
static uint32_t walk(struct walker *walker, uint32_t trip, size_t bit) {
    const struct fabric *fabric = walker->search->fabric;
    const uint32_t target = trip_target(fabric, trip);
    const uint32_t gateway = search_gateway_of(walker->search, target);
    const uint32_t first_step = (uint32_t)walker->steps;
    for (uint32_t node = trip_target(fabric, trip ^ 1); node != gateway;) {
        const uint32_t count = list_nearest(walker, node, gateway, bit);
        if (count == 0) {
            walker->steps = first_step;
            return NO_ROUTE;
        }
        const uint64_t choice =
            count > 1 ? wd_build_random(walker->search->builder, STREAM_ECMP, (uint64_t)trip << 32 | node) % count : 0;
        const uint32_t port = fabric->links.first[node] + walker->nearest[choice];
        add_step(walker, port);
        node = fabric->ports[port].peer;
    }
    if (gateway != target)
        add_step(walker, fabric->ports[fabric->links.first[target]].opposite);
    add_step(walker, PATH_END);
    return first_step;
}

void paths_walk(struct search *search, struct fabric *fabric) {
    wd_builder *builder = search->builder;
    struct walker walker = {search, wd_scratch(builder, NULL, fabric_port_count(fabric) + 1, sizeof(uint32_t))};
    add_step(&walker, PATH_END); /* takes the position that is NO_ROUTE */
    uint32_t *keys = wd_scratch(builder, NULL, 2 * fabric->flows.count, sizeof *keys);
    for (uint32_t trip = 0; trip < 2 * fabric->flows.count; trip++)
        keys[trip] = search_gateway_of(search, trip_target(fabric, trip));
    const struct groups trips = group_by(builder, keys, 2 * fabric->flows.count, fabric->topology.node_count);
    if (!fabric_is_torus(fabric))
        search_check_effort(search, 1);

    for (uint32_t place = 0; place < search->gateway_count; place++) {
        if (place % SEARCH_BATCH == 0 && !fabric_is_torus(fabric))
            search_run(search, place, NULL);
        const uint32_t gateway = search->gateways[place];
        for (uint32_t i = trips.first[gateway]; i < trips.first[gateway + 1]; i++) {
            struct route *route = &fabric->routes[trips.items[i] / 2];
            *(trips.items[i] % 2 ? &route->back : &route->there) = walk(&walker, trips.items[i], place % SEARCH_BATCH);
        }
    }
    fabric->paths = wd_alloc(builder, walker.steps, sizeof *fabric->paths);
    memcpy(fabric->paths, walker.paths, walker.steps * sizeof *fabric->paths);
}
