/* Shortest paths in hops, with per-flow ECMP. Each flow's two paths are walked once, before the run, so memory grows
 * with the flows and no node holds a table. One breadth-first search serves 64 destinations, a bit for each.
 * That gains little on a torus, which is many hops across, but there a formula gives the distances. */
#include "network/fabric.h"

enum { BATCH = 64, MOST_HOPS = UINT16_MAX, MOST_STEPS = 1000000000, STREAM_ECMP = 100 };

/* Switches searched from times switches searched: a few minutes' work. */
static const double MOST_PAIRS = 2e10;

struct router {
    wd_builder *builder;
    const struct fabric *fabric;
    bool is_torus;
    uint32_t gateways[BATCH]; /* by bit */
    bool *is_leaf;
    uint64_t *reached, *fresh, *arriving; /* by node */
    uint16_t (*distances)[BATCH];         /* set where `reached` says so */
    uint32_t *frontier, *next_frontier;
    uint32_t *paths;
    size_t steps, capacity;
};

/* Trip 2f is the way there of flow f, and the next is its way back. */
static uint32_t trip_target(const struct fabric *fabric, uint32_t trip) {
    const struct flow *flow = &fabric->flows.items[trip / 2];
    return trip % 2 ? flow->source : flow->destination;
}

/* The leaves of one switch share its search. */
static uint32_t gateway_of(const struct router *router, uint32_t node) {
    return router->is_leaf[node] ? router->fabric->ports[router->fabric->links.first[node]].peer : node;
}

static bool leads_on(const struct router *router, uint32_t node, uint32_t port) {
    return port < router->fabric->links.first[node + 1] && !router->is_leaf[router->fabric->ports[port].peer];
}

/* Returns the size of the next frontier. A host that does not forward is reached only by its own search. */
static size_t expand(struct router *router, size_t frontier_size) {
    const struct fabric *fabric = router->fabric;
    size_t size = 0;
    for (size_t i = 0; i < frontier_size; i++) {
        const uint32_t node = router->frontier[i];
        for (uint32_t port = fabric->links.first[node]; leads_on(router, node, port); port++) {
            const uint32_t peer = fabric->ports[port].peer;
            const uint64_t bits = router->fresh[node] & ~router->reached[peer];
            if (bits == 0 || !(fabric->topology.nodes[peer].role & ROLE_SWITCH))
                continue;
            if (router->arriving[peer] == 0)
                router->next_frontier[size++] = peer;
            router->arriving[peer] |= bits;
            router->reached[peer] |= bits;
        }
    }
    return size;
}

static void search(struct router *router, size_t count) {
    const uint32_t *gateways = router->gateways;
    memset(router->reached, 0, router->fabric->topology.node_count * sizeof *router->reached);
    for (size_t bit = 0; bit < count; bit++) {
        router->next_frontier[bit] = gateways[bit];
        router->reached[gateways[bit]] = router->arriving[gateways[bit]] = UINT64_C(1) << bit;
    }
    for (size_t distance = 0; count > 0; distance++) {
        if (distance > MOST_HOPS)
            wd_refuse(router->builder, "network: the topology is more than %d hops across", MOST_HOPS);
        for (size_t i = 0; i < count; i++) {
            const uint32_t node = router->frontier[i] = router->next_frontier[i];
            router->fresh[node] = router->arriving[node];
            router->arriving[node] = 0;
            for (uint64_t bits = router->fresh[node]; bits != 0; bits &= bits - 1)
                router->distances[node][__builtin_ctzll(bits)] = (uint16_t)distance;
        }
        count = expand(router, count);
    }
}

static uint32_t distance_of(const struct router *router, uint32_t node, size_t bit) {
    if (router->is_torus)
        return torus_distance(&router->fabric->topology, node, router->gateways[bit]);
    return router->reached[node] >> bit & 1 ? router->distances[node][bit] : UINT32_MAX;
}

/* One of the ports that lead nearest, by a hash of the trip and the node. PATH_END if there is none. */
static uint32_t choose_port(const struct router *router, uint32_t trip, uint32_t node, size_t bit) {
    const struct fabric *fabric = router->fabric;
    uint32_t *const nearest = router->frontier; /* idle between searches */
    size_t count = 0;
    uint32_t least = UINT32_MAX;
    for (uint32_t port = fabric->links.first[node]; leads_on(router, node, port); port++) {
        const uint32_t distance = distance_of(router, fabric->ports[port].peer, bit);
        if (distance == UINT32_MAX || distance > least)
            continue;
        count = distance < least ? 0 : count;
        least = distance;
        nearest[count++] = port;
    }
    if (count < 2)
        return count ? nearest[0] : PATH_END;
    return nearest[wd_build_random(router->builder, STREAM_ECMP, (uint64_t)trip << 32 | node) % count];
}

static void add_step(struct router *router, uint32_t port) {
    if (router->steps == MOST_STEPS)
        wd_refuse(router->builder, "network: the flows' paths have more than %d hops in all", MOST_STEPS);
    if (router->steps == router->capacity) {
        router->capacity = 2 * router->capacity + BATCH;
        router->paths = wd_scratch(router->builder, router->paths, router->capacity, sizeof *router->paths);
    }
    router->paths[router->steps++] = port;
}

static uint32_t walk(struct router *router, uint32_t trip, size_t bit) {
    const struct fabric *fabric = router->fabric;
    const uint32_t target = trip_target(fabric, trip);
    const uint32_t gateway = gateway_of(router, target);
    const uint32_t first_step = (uint32_t)router->steps;
    for (uint32_t node = trip_target(fabric, trip ^ 1); node != gateway;) {
        const uint32_t port = choose_port(router, trip, node, bit);
        if (port == PATH_END)
            return NO_ROUTE;
        add_step(router, port);
        node = fabric->ports[port].peer;
    }
    if (gateway != target)
        add_step(router, fabric->ports[fabric->links.first[target]].opposite);
    add_step(router, PATH_END);
    return first_step;
}

static struct router new_router(wd_builder *builder, const struct fabric *fabric) {
    const size_t nodes = fabric->topology.node_count;
    const struct router router = {
        .builder = builder,
        .fabric = fabric,
        .is_torus = fabric->topology.sides[0] != 0,
        .is_leaf = wd_scratch(builder, NULL, nodes, sizeof(bool)),
        .reached = wd_scratch(builder, NULL, nodes, sizeof(uint64_t)),
        .fresh = wd_scratch(builder, NULL, nodes, sizeof(uint64_t)),
        .arriving = wd_scratch(builder, NULL, nodes, sizeof(uint64_t)),
        .distances = wd_scratch(builder, NULL, nodes, sizeof(uint16_t[BATCH])),
        .frontier = wd_scratch(builder, NULL, nodes + 2 * (size_t)fabric->topology.link_count, sizeof(uint32_t)),
        .next_frontier = wd_scratch(builder, NULL, nodes, sizeof(uint32_t)),
    };
    for (uint32_t node = 0; node < nodes; node++)
        router.is_leaf[node] = fabric_is_leaf(fabric, node);
    return router;
}

static void check_effort(const struct router *router, const struct groups *trips) {
    const struct topology *topology = &router->fabric->topology;
    double searches = 0;
    double switches = 0;
    for (uint32_t node = 0; node < topology->node_count; node++) {
        searches += group_size(trips, node) > 0;
        switches += (topology->nodes[node].role & ROLE_SWITCH) != 0;
    }
    if (!router->is_torus && searches * switches > MOST_PAIRS)
        wd_refuse(router->builder,
                  "network: flows end at %.0f places among %.0f switches; the limit of the product is %g", searches,
                  switches, MOST_PAIRS);
}

void fabric_route(wd_builder *builder, struct fabric *fabric) {
    struct router router = new_router(builder, fabric);
    add_step(&router, PATH_END); /* takes the position that is NO_ROUTE */
    const uint32_t nodes = fabric->topology.node_count;
    uint32_t *keys = wd_scratch(builder, NULL, 2 * fabric->flows.count, sizeof *keys);
    for (uint32_t trip = 0; trip < 2 * fabric->flows.count; trip++)
        keys[trip] = gateway_of(&router, trip_target(fabric, trip));
    const struct groups trips = group_by(builder, keys, 2 * fabric->flows.count, nodes);
    check_effort(&router, &trips);

    for (uint32_t node = 0; node < nodes;) {
        uint32_t *gateways = router.gateways;
        size_t count = 0;
        for (; node < nodes && count < BATCH; node++)
            if (group_size(&trips, node) > 0)
                gateways[count++] = node;
        if (!router.is_torus)
            search(&router, count);
        for (size_t bit = 0; bit < count; bit++) {
            for (uint32_t i = trips.first[gateways[bit]]; i < trips.first[gateways[bit] + 1]; i++) {
                struct route *route = &fabric->routes[trips.items[i] / 2];
                *(trips.items[i] % 2 ? &route->back : &route->there) = walk(&router, trips.items[i], bit);
            }
        }
    }
    fabric->paths = wd_alloc(builder, router.steps, sizeof *fabric->paths);
    memcpy(fabric->paths, router.paths, router.steps * sizeof *fabric->paths);
}
