/* Regular topologies. Hosts have the first numbers, and switches follow. */
#include "network/loading.h"
#include "network/topology/topology.h"

#include <assert.h>

struct plan {
    wd_builder *builder;
    const struct settings *settings;
    uint32_t sizes[MOST_SIDES];
    size_t size_count;
    struct topology topology;
    uint32_t hosts, links;
};

/* Real numbers, as the sizes are not yet known to be small. */
static void begin(struct plan *plan, double hosts, double switches, double core_links) {
    if (hosts + switches > MOST_NODES || hosts + core_links > MOST_LINKS)
        wd_refuse(plan->builder,
                  "network: parameter topology: %s has %.0f nodes and %.0f links; the limits are %d and %d",
                  plan->settings->topology, hosts + switches, hosts + core_links, MOST_NODES, MOST_LINKS);
    plan->hosts = (uint32_t)hosts;
    plan->topology = topology_new(plan->builder, (uint32_t)(hosts + switches), (uint32_t)(hosts + core_links), 0);
}

/* Neighbouring parts share a pod when there are too many. */
static void place_switch(struct plan *plan, uint32_t number, uint64_t part, uint32_t parts) {
    const uint64_t pod = parts > MOST_PODS ? part * MOST_PODS / parts : part;
    plan->topology.nodes[plan->hosts + number] = (struct node){.pod = (uint16_t)pod, .role = ROLE_SWITCH};
}

/* Deals the hosts out to the first switches, which must be placed. */
static void attach_hosts(struct plan *plan, uint32_t each) {
    for (uint32_t host = 0; host < plan->hosts; host++) {
        const uint32_t above = plan->hosts + host / each;
        plan->topology.nodes[host] = (struct node){.pod = plan->topology.nodes[above].pod, .role = ROLE_HOST};
        plan->topology.links[plan->links++] =
            (struct link){{host, above}, .rate = plan->settings->rate, .delay = plan->settings->delay};
    }
}

static double core_rate(const struct settings *settings) {
    return settings->core_rate != 0 ? settings->core_rate : settings->rate;
}

static wd_time core_delay(const struct settings *settings) {
    return settings->core_delay != WD_NEVER ? settings->core_delay : settings->delay;
}

static void add_link(struct plan *plan, uint32_t a, uint32_t b, double rate, wd_time delay) {
    plan->topology.links[plan->links++] = (struct link){{a, b}, .rate = rate, .delay = delay};
}

static void join_switches(struct plan *plan, uint32_t a, uint32_t b) {
    add_link(plan, plan->hosts + a, plan->hosts + b, core_rate(plan->settings), core_delay(plan->settings));
}

static void dumbbell(struct plan *plan) {
    begin(plan, 2.0 * plan->sizes[0], 2, 1);
    place_switch(plan, 0, 0, 2);
    place_switch(plan, 1, 1, 2);
    attach_hosts(plan, plan->sizes[0]);
    join_switches(plan, 0, 1);
}

static struct link link_of_tier(uint32_t lower, uint32_t upper, const struct tier_shape *tier) {
    return (struct link){
        {lower, upper}, .rate = tier->rate, .delay = tier->delay, .queue = {tier->queue_up, tier->queue_down}};
}

static void join_tiers(struct plan *plan, uint32_t lower, uint32_t upper, const struct tier_shape *tier) {
    for (uint32_t i = 0; i < tier->bundle; i++)
        plan->topology.links[plan->links++] = link_of_tier(plan->hosts + lower, plan->hosts + upper, tier);
}

/* The core is shared out among the pods. A tree of one pod is cut into racks instead. */
static void place_tiers(struct plan *plan, const struct tree_shape *shape) {
    const uint32_t parts = shape->pods > 1 ? shape->pods : plan->topology.tiers[TIER_TOR];
    uint32_t number = 0;
    for (enum tier tier = TIER_TOR; tier < TIER_COUNT; tier++)
        for (uint64_t i = 0; i < plan->topology.tiers[tier]; i++)
            place_switch(plan, number++, i * parts / plan->topology.tiers[tier], parts);
}

static void grow_tree(struct plan *plan, const struct tree_shape *shape) {
    const struct tier_shape *tor = &shape->tiers[TIER_TOR];
    const struct tier_shape *aggregation = &shape->tiers[TIER_AGGREGATION];
    const struct tier_shape *core = &shape->tiers[TIER_CORE];
    const double counts[TIER_COUNT] = {(double)shape->pods * tor->switches, (double)shape->pods * aggregation->switches,
                                       (double)aggregation->switches * core->switches};
    begin(plan, counts[TIER_TOR] * shape->hosts_per_tor,
          counts[TIER_TOR] + counts[TIER_AGGREGATION] + counts[TIER_CORE],
          counts[TIER_TOR] * aggregation->switches * aggregation->bundle +
              counts[TIER_AGGREGATION] * core->switches * core->bundle);
    for (enum tier tier = TIER_TOR; tier < TIER_COUNT; tier++)
        plan->topology.tiers[tier] = (uint32_t)counts[tier];
    place_tiers(plan, shape);
    attach_hosts(plan, shape->hosts_per_tor);
    for (uint32_t host = 0; host < plan->hosts; host++)
        plan->topology.links[host] = link_of_tier(host, plan->topology.links[host].ends[1], tor);
    /* The two tiers' links alternate. Stored checkpoints depend on this order. */
    const uint32_t tors = plan->topology.tiers[TIER_TOR];
    const uint32_t aggregations = plan->topology.tiers[TIER_AGGREGATION];
    assert(tor->switches > 0 && aggregation->switches > 0);
    for (uint32_t i = 0; i < tors || i < aggregations; i++) {
        const uint32_t first_aggregation = tors + i / tor->switches * aggregation->switches;
        const uint32_t first_core = tors + aggregations + i % aggregation->switches * core->switches;
        const uint32_t to_aggregation = i < tors ? aggregation->switches : 0;
        const uint32_t to_core = i < aggregations ? core->switches : 0;
        for (uint32_t up = 0; up < to_aggregation || up < to_core; up++) {
            if (up < to_aggregation)
                join_tiers(plan, i, first_aggregation + up, aggregation);
            if (up < to_core)
                join_tiers(plan, tors + i, first_core + up, core);
        }
    }
}

struct topology topology_of_tree(wd_builder *builder, const struct settings *settings, const struct tree_shape *shape) {
    struct plan plan = {builder, settings};
    grow_tree(&plan, shape);
    return plan.topology;
}

/* Oversubscribed, a top-of-rack switch has that many hosts for each of its links upwards. */
static void fat_tree(struct plan *plan) {
    const struct settings *settings = plan->settings;
    const uint32_t pods = plan->sizes[0];
    const uint32_t half = pods / 2;
    if (pods % 2 != 0)
        wd_refuse(plan->builder, "network: parameter topology: a fat-tree's K must be even, not %u", pods);
    const uint64_t hosts_per_tor = (uint64_t)half * (plan->size_count > 1 ? plan->sizes[1] : 1);
    const struct tier_shape upper = {half, 1, core_rate(settings), core_delay(settings)};
    grow_tree(plan, &(struct tree_shape){pods,
                                         hosts_per_tor < UINT32_MAX ? (uint32_t)hosts_per_tor : UINT32_MAX,
                                         {{half, 1, settings->rate, settings->delay}, upper, upper}});
}

/* Each GPU is a host with two links: to its server's own switch, and to the leaf of its rail. The GPUs that have the
 * same place in their servers are a rail. The servers come in units, each with a leaf for every rail. */
static void rail(struct plan *plan) {
    const struct settings *settings = plan->settings;
    const uint32_t servers = plan->sizes[0];
    const uint32_t gpus = plan->sizes[1];
    const uint32_t spines = plan->sizes[2];
    const uint32_t in_unit = plan->size_count > 3 ? plan->sizes[3] : servers;
    if (servers % in_unit != 0)
        wd_refuse(plan->builder, "network: parameter topology: %u servers do not make units of %u", servers, in_unit);
    if (settings->server_rate != 0 && settings->server_rate < LEAST_RATE)
        wd_refuse(plan->builder, "network: parameter server_rate: it is below the least value, %g", LEAST_RATE);
    const uint32_t units = servers / in_unit;
    const double hosts = (double)servers * gpus;
    begin(plan, hosts, (double)units * gpus + spines + servers, hosts + (double)units * gpus * spines);
    const uint32_t leaves = units * gpus;
    for (uint32_t leaf = 0; leaf < leaves; leaf++)
        place_switch(plan, leaf, (uint64_t)leaf * servers / leaves, servers);
    for (uint32_t server = 0; server < servers; server++) {
        const uint32_t own_switch = plan->hosts + leaves + spines + server;
        place_switch(plan, own_switch - plan->hosts, server, servers);
        plan->topology.nodes[own_switch].role |= ROLE_IN_SERVER;
        for (uint32_t gpu = 0; gpu < gpus; gpu++) {
            const uint32_t host = server * gpus + gpu;
            plan->topology.nodes[host] = (struct node){.pod = plan->topology.nodes[own_switch].pod, .role = ROLE_HOST};
            add_link(plan, host, plan->hosts + server / in_unit * gpus + gpu, settings->rate, settings->delay);
            add_link(plan, host, own_switch, settings->server_rate != 0 ? settings->server_rate : settings->rate,
                     settings->server_delay != WD_NEVER ? settings->server_delay : settings->delay);
        }
    }
    for (uint32_t spine = 0; spine < spines; spine++) {
        place_switch(plan, leaves + spine, (uint64_t)spine * servers / spines, servers);
        for (uint32_t leaf = 0; leaf < leaves; leaf++)
            join_switches(plan, leaf, leaves + spine);
    }
}

static void leaf_spine(struct plan *plan) {
    const uint32_t leaves = plan->sizes[0];
    const uint32_t spines = plan->sizes[1];
    begin(plan, (double)leaves * plan->sizes[2], (double)leaves + spines, (double)leaves * spines);
    for (uint32_t leaf = 0; leaf < leaves; leaf++)
        place_switch(plan, leaf, leaf, leaves);
    attach_hosts(plan, plan->sizes[2]);
    for (uint32_t spine = 0; spine < spines; spine++) {
        place_switch(plan, leaves + spine, (uint64_t)spine * leaves / spines, leaves);
        for (uint32_t leaf = 0; leaf < leaves; leaf++)
            join_switches(plan, leaf, leaves + spine);
    }
}

/* The routers of a group are all joined, and one link joins each pair of groups. */
static void dragonfly(struct plan *plan) {
    const uint32_t routers = plan->sizes[1];
    const uint32_t global = plan->sizes[2];
    const double switches = ((double)routers * global + 1) * routers;
    begin(plan, switches * plan->sizes[0], switches, switches * ((double)routers - 1 + global) / 2);
    const uint32_t groups = routers * global + 1;
    for (uint32_t router = 0; router < groups * routers; router++)
        place_switch(plan, router, router / routers, groups);
    attach_hosts(plan, plan->sizes[0]);
    for (uint32_t router = 0; router < groups * routers; router++)
        for (uint32_t other = router - router % routers; other < router; other++)
            join_switches(plan, other, router);
    for (uint32_t high = 1; high < groups; high++)
        for (uint32_t low = 0; low < high; low++)
            join_switches(plan, low * routers + (high - 1) / global, high * routers + low / global);
}

/* A ring of two has one link, and a ring of one has none. */
static uint32_t ring_links(uint32_t length) {
    return length > 2 ? length : length - 1;
}

/* One host on each switch. The first dimension varies slowest. */
static void torus(struct plan *plan) {
    double switches = 1;
    double links_each = 0;
    for (size_t i = 0; i < plan->size_count; i++) {
        switches *= plan->sizes[i];
        links_each += plan->sizes[i] > 2 ? 1 : ring_links(plan->sizes[i]) / 2.0;
    }
    begin(plan, switches, switches, switches * links_each);
    memcpy(plan->topology.sides, plan->sizes, sizeof plan->sizes);
    const uint32_t count = plan->hosts;
    for (uint32_t i = 0; i < count; i++)
        place_switch(plan, i, i / (count / plan->sizes[0]), plan->sizes[0]);
    attach_hosts(plan, 1);
    uint32_t stride = count;
    for (size_t dimension = 0; dimension < plan->size_count; dimension++) {
        const uint32_t length = plan->sizes[dimension];
        stride /= length;
        for (uint32_t i = 0; i < count; i++) {
            const uint32_t position = i / stride % length;
            if (position < ring_links(length))
                join_switches(plan, i, position + 1 < length ? i + stride : i - position * stride);
        }
    }
}

uint32_t torus_distance(const struct topology *torus, uint32_t a, uint32_t b) {
    uint32_t distance = 0;
    uint32_t stride = torus->node_count / 2; /* the hosts' count, which the remainders drop */
    for (const uint32_t *side = torus->sides; *side != 0; side++) {
        stride /= *side;
        const uint32_t forward = (a / stride % *side + *side - b / stride % *side) % *side;
        distance += forward < *side - forward ? forward : *side - forward;
    }
    return distance;
}

struct family {
    const char *name, *example;
    size_t least_sizes, most_sizes;
    void (*generate)(struct plan *plan);
};

/* NULL if the text names none. */
static const struct family *find_family(const char *text) {
    static const struct family families[] = {
        {"dumbbell", "N, such as dumbbell:2", 1, 1, dumbbell},
        {"fat-tree", "K or KxOVERSUBSCRIPTION, such as fat-tree:8", 1, 2, fat_tree},
        {"rail", "SERVERSxGPUSxSPINES or SERVERSxGPUSxSPINESxUNIT, such as rail:16x8x4", 3, 4, rail},
        {"leaf-spine", "LEAVESxSPINESxHOSTS, such as leaf-spine:9x4x16", 3, 3, leaf_spine},
        {"dragonfly", "HOSTSxROUTERSxGLOBAL, such as dragonfly:2x4x2", 3, 3, dragonfly},
        {"torus", "XxY... with up to 8 sides, such as torus:4x4x4", 1, MOST_SIDES, torus},
    };
    for (size_t i = 0; i < sizeof families / sizeof *families; i++)
        if (after_name(text, families[i].name))
            return &families[i];
    return NULL;
}

bool names_generated_topology(const char *text) {
    return find_family(text) != NULL;
}

bool topology_generate(wd_builder *builder, const struct settings *settings, struct topology *topology) {
    const struct family *family = find_family(settings->topology);
    if (!family)
        return false;
    struct plan plan = {builder, settings};
    plan.size_count = read_sizes(after_name(settings->topology, family->name), plan.sizes, family->most_sizes);
    if (plan.size_count < family->least_sizes)
        wd_refuse(builder, "network: parameter topology: \"%s\" is not %s:%s", settings->topology, family->name,
                  family->example);
    family->generate(&plan);
    *topology = plan.topology;
    return true;
}
