#include "network/routes/search.h"

#include <assert.h>

enum { MOST_HOPS = UINT16_MAX };

/* Switches searched from times switches searched: a few minutes' work. */
static const double MOST_PAIRS = 2e10;

static void list_gateways(struct search *search) {
    const struct fabric *fabric = search->fabric;
    const uint32_t nodes = fabric->topology.node_count;
    bool *is_gateway = wd_scratch(search->builder, NULL, nodes, sizeof *is_gateway);
    for (uint32_t node = 0; node < nodes; node++)
        if (group_size(&fabric->incoming, node) > 0 || group_size(&fabric->outgoing, node) > 0)
            is_gateway[search_gateway_of(search, node)] = true;
    for (uint32_t node = 0; node < nodes; node++)
        if (is_gateway[node])
            search->gateways[search->gateway_count++] = node;
}

struct search search_new(wd_builder *builder, const struct fabric *fabric) {
    const size_t nodes = fabric->topology.node_count;
    struct search search = {
        .builder = builder,
        .fabric = fabric,
        .is_leaf = wd_scratch(builder, NULL, nodes, sizeof(bool)),
        .gateways = wd_scratch(builder, NULL, nodes, sizeof(uint32_t)),
        .leads = wd_scratch(builder, NULL, fabric_port_count(fabric), sizeof(uint64_t)),
        .reached = wd_scratch(builder, NULL, nodes, sizeof(uint64_t)),
        .fresh = wd_scratch(builder, NULL, nodes, sizeof(uint64_t)),
        .arriving = wd_scratch(builder, NULL, nodes, sizeof(uint64_t)),
        .frontier = wd_scratch(builder, NULL, nodes, sizeof(uint32_t)),
        .next_frontier = wd_scratch(builder, NULL, nodes, sizeof(uint32_t)),
    };
    for (uint32_t node = 0; node < nodes; node++)
        search.is_leaf[node] = fabric_is_leaf(fabric, node);
    list_gateways(&search);
    return search;
}

void search_check_effort(const struct search *search, size_t times) {
    const struct topology *topology = &search->fabric->topology;
    double switches = 0;
    for (uint32_t node = 0; node < topology->node_count; node++)
        switches += (topology->nodes[node].role & ROLE_SWITCH) != 0;
    if ((double)times * search->gateway_count * switches <= MOST_PAIRS)
        return;
    const char *repeats =
        times > 1 ? wd_format(search->builder, ", and failures change the routes %zu times", times) : "";
    wd_refuse(search->builder, "network: flows end at %u places among %.0f switches%s; the limit of the product is %g",
              search->gateway_count, switches, repeats, MOST_PAIRS);
}

/* Returns the size of the next frontier. */
static size_t expand(struct search *search, size_t frontier_size, const bool *is_down) {
    const struct fabric *fabric = search->fabric;
    size_t size = 0;
    for (size_t i = 0; i < frontier_size; i++) {
        const uint32_t node = search->frontier[i];
        for (uint32_t port = fabric->links.first[node]; search_leads_on(search, node, port); port++) {
            const uint32_t peer = fabric->ports[port].peer;
            const uint64_t bits = search->fresh[node] & ~search->reached[peer];
            if (bits == 0 || (is_down && is_down[fabric->links.items[port]]))
                continue;
            if (search->arriving[peer] == 0)
                search->next_frontier[size++] = peer;
            search->arriving[peer] |= bits;
            search->leads[fabric->ports[port].opposite] |= bits;
        }
    }
    return size;
}

/* Two GPUs of one server talk over its own switch, even if another is as near. */
static void prefer_own_server(struct search *search, uint32_t host) {
    const struct fabric *fabric = search->fabric;
    uint64_t within = 0;
    for (uint32_t port = fabric->links.first[host]; port < fabric->links.first[host + 1]; port++)
        if (fabric->topology.nodes[fabric->ports[port].peer].role & ROLE_IN_SERVER)
            within |= search->leads[port];
    for (uint32_t port = fabric->links.first[host]; within != 0 && port < fabric->links.first[host + 1]; port++)
        if (!(fabric->topology.nodes[fabric->ports[port].peer].role & ROLE_IN_SERVER))
            search->leads[port] &= ~within;
}

void search_run(struct search *search, uint32_t first_gateway, const bool *is_down) {
    const struct topology *topology = &search->fabric->topology;
    memset(search->reached, 0, topology->node_count * sizeof *search->reached);
    memset(search->leads, 0, fabric_port_count(search->fabric) * sizeof *search->leads);
    size_t count = 0;
    for (; count < SEARCH_BATCH && first_gateway + count < search->gateway_count; count++) {
        search->next_frontier[count] = search->gateways[first_gateway + count];
        search->arriving[search->next_frontier[count]] = UINT64_C(1) << count;
    }
    for (size_t distance = 0; count > 0; distance++) {
        if (distance > MOST_HOPS)
            wd_refuse(search->builder, "network: the topology is more than %d hops across", MOST_HOPS);
        size_t forwarding = 0;
        for (size_t i = 0; i < count; i++) {
            const uint32_t node = search->next_frontier[i];
            search->reached[node] |= search->fresh[node] = search->arriving[node];
            search->arriving[node] = 0;
            /* A path may start or end at a host that does not forward, but never leads through it. */
            if (distance == 0 || topology->nodes[node].role & ROLE_SWITCH)
                search->frontier[forwarding++] = node;
        }
        count = expand(search, forwarding, is_down);
    }
    for (uint32_t node = 0; node < topology->node_count; node++)
        if (!search->is_leaf[node] && topology->nodes[node].role == ROLE_HOST)
            prefer_own_server(search, node);
}

uint32_t torus_ports_towards(const struct fabric *fabric, uint32_t node, uint32_t gateway, uint32_t *ports) {
    const struct topology *torus = &fabric->topology;
    assert(fabric_is_torus(fabric));
    if (torus->nodes[node].role == ROLE_HOST) {
        ports[0] = 0;
        return 1;
    }
    const uint32_t distance = torus_distance(torus, node, gateway);
    const struct port *own = &fabric->ports[fabric->links.first[node]];
    uint32_t count = 0;
    /* The last port leads to the switch's host. */
    for (uint32_t port = 0; port + 1 < group_size(&fabric->links, node); port++)
        if (torus_distance(torus, own[port].peer, gateway) < distance)
            ports[count++] = port;
    assert(count <= MOST_TORUS_PORTS);
    return count;
}
