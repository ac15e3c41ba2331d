#include "network/routes/route.h"

#include "network/routes/spray.h"

#include <math.h>

enum { STREAM_JUNCTIONS = 101, STREAM_SAMPLE_PATHS = 102 };

void routes_plan(wd_builder *builder, struct fabric *fabric, const struct settings *settings) {
    const struct algorithm *ecmp = builtin_path_choices[ROUTING_ECMP];
    const struct algorithm *chosen = settings->routing.algorithm ? settings->routing.algorithm : ecmp;
    fabric->path_choice = (const struct path_choice *)chosen;
    fabric->path_parameters = settings->routing.parameters;
    fabric->keeps_paths = chosen == ecmp;
    fabric->sprays = chosen == builtin_path_choices[ROUTING_SPRAY];
    fabric->junction_key = wd_build_random(builder, STREAM_JUNCTIONS, 0);
    if (!fabric->path_choice->choose)
        wd_refuse(builder, "network: the path choice %s has no function `choose`", chosen->name);
    struct search search = search_new(builder, fabric);
    paths_walk(&search, fabric);
    if (!fabric->keeps_paths || fabric->failures)
        fabric->tables = tables_new(&search, settings->ports.reroute_delay);
}

bool routes_are_oblivious(const struct fabric *fabric) {
    return fabric->keeps_paths || fabric->sprays;
}

static bool set_holds(struct port_set set, uint32_t port) {
    for (uint32_t i = 0; i < set.count; i++)
        if (set.ports[i] == port)
            return true;
    return false;
}

static uint64_t trip_of(const struct traveller *traveller) {
    return 2 * (uint64_t)traveller->flow + traveller->is_reply;
}

static uint64_t hash_of(const struct fabric *fabric, const struct traveller *traveller) {
    return scramble(fabric->junction_key ^ (trip_of(traveller) << 32 | traveller->node));
}

/* The traveller comes by value, which leaves the caller's in registers. */
__attribute__((noinline)) static struct heading ask_path_choice(wd_context *ctx, const struct fabric *fabric,
                                                                struct traveller traveller, struct port_set set,
                                                                uint32_t destination) {
    const struct path_choice *choice = fabric->path_choice;
    const struct junction junction = {
        .ctx = ctx,
        .parameters = fabric->path_parameters,
        .state =
            choice->has_state ? wd_map_edit(ctx, traveller.path_states, trip_of(&traveller), PATH_STATE_SIZE) : NULL,
        .node = traveller.node,
        .destination = destination,
        .flow = traveller.flow,
        .is_reply = traveller.is_reply,
        .hash = hash_of(fabric, &traveller),
        .count = set.count,
        .now = traveller.now,
        .ports = set.ports,
        .owner = traveller.owner,
        .backlog = traveller.backlog,
        .turn = &traveller.turn,
    };
    const uint32_t chosen = choice->choose(&junction);
    if (chosen >= set.count)
        wd_fail(ctx, "the path choice %s chose number %u of %u ports", choice->about.name, chosen, set.count);
    return (struct heading){set.ports[chosen], ROUTE_BY_TABLES | destination, traveller.turn};
}

struct heading route_by_tables(wd_context *ctx, const struct fabric *fabric, const struct traveller *traveller) {
    const uint32_t route = traveller->route;
    const struct epoch *epoch = tables_epoch(fabric->tables, traveller->now);
    const bool is_on_path = !(route & ROUTE_BY_TABLES);
    if (is_on_path && epoch->is_whole)
        return route_by_path(fabric, traveller->first_port, route, traveller->turn);
    const uint32_t destination =
        is_on_path ? route_target(fabric, traveller->flow, traveller->is_reply) : route & ~ROUTE_BY_TABLES;
    uint32_t room[MOST_TORUS_PORTS];
    const struct port_set set = tables_look_up(fabric, epoch, traveller->node, destination, room);
    if (is_on_path && set_holds(set, fabric->paths[route] - traveller->first_port))
        return route_by_path(fabric, traveller->first_port, route, traveller->turn);
    uint16_t turn = traveller->turn;
    if (set.count <= 1)
        return (struct heading){set.count == 1 ? set.ports[0] : NO_PORT, ROUTE_BY_TABLES | destination, turn};
    if (!fabric->sprays)
        return ask_path_choice(ctx, fabric, *traveller, set, destination);
    const uint32_t port = set.ports[spray_choose(hash_of(fabric, traveller), set.count, &turn)];
    return (struct heading){port, ROUTE_BY_TABLES | destination, turn};
}

/* Adds packets along a path that is drawn at random. */
static void add_sample_path(const struct fabric *fabric, uint32_t node, uint32_t destination, uint64_t bits,
                            double count, double *packets) {
    while (node != destination) {
        uint32_t room[MOST_TORUS_PORTS];
        const struct port_set set = tables_look_up(fabric, fabric->tables->epochs, node, destination, room);
        bits = scramble(bits);
        const uint32_t port = fabric->links.first[node] + set.ports[scaled((uint32_t)bits, set.count)];
        packets[port] += count;
        node = fabric->ports[port].peer;
    }
}

double *routes_estimate_packets(wd_builder *builder, const struct fabric *fabric) {
    static const double SAMPLES_FOR_A_PORT = 4; /* of six hops or so each, which evens out the chance */
    static const double MOST_SAMPLES = 32;
    double *packets = wd_scratch(builder, NULL, fabric_port_count(fabric), sizeof *packets);
    const size_t trips = 2 * fabric->flows.count;
    for (size_t trip = 0; trip < trips; trip++) {
        const uint32_t flow = (uint32_t)(trip / 2);
        const bool is_reply = trip % 2;
        const uint32_t first_step = route_first_step(fabric, flow, is_reply);
        const double count = ceil((double)fabric->flows.items[flow].bytes / fabric->format.payload) + 1;
        if (fabric->keeps_paths || first_step == NO_ROUTE) {
            for (const uint32_t *port = &fabric->paths[first_step]; *port != PATH_END; port++)
                packets[*port] += count;
            continue;
        }
        const uint32_t samples =
            (uint32_t)fmin(ceil(SAMPLES_FOR_A_PORT * (double)fabric_port_count(fabric) / (double)trips), MOST_SAMPLES);
        const uint64_t bits = wd_build_random(builder, STREAM_SAMPLE_PATHS, trip);
        for (uint32_t sample = 0; sample < samples; sample++)
            add_sample_path(fabric, route_target(fabric, flow, !is_reply), route_target(fabric, flow, is_reply),
                            bits + sample, count / samples, packets);
    }
    return packets;
}
