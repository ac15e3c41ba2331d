/* Regular topologies. Hosts have the first numbers, and switches follow. */
#include "network/loading.h"
#include "network/topology/topology.h"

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

static void join_switches(struct plan *plan, uint32_t a, uint32_t b) {
    const struct settings *settings = plan->settings;
    plan->topology.links[plan->links++] =
        (struct link){{plan->hosts + a, plan->hosts + b},
                      .rate = settings->core_rate != 0 ? settings->core_rate : settings->rate,
                      .delay = settings->core_delay != WD_NEVER ? settings->core_delay : settings->delay};
}

static void dumbbell(struct plan *plan) {
    begin(plan, 2.0 * plan->sizes[0], 2, 1);
    place_switch(plan, 0, 0, 2);
    place_switch(plan, 1, 1, 2);
    attach_hosts(plan, plan->sizes[0]);
    join_switches(plan, 0, 1);
}

/* Edge switches, then aggregation switches, then the core, which is shared out among the pods. */
static void fat_tree(struct plan *plan) {
    const uint32_t pods = plan->sizes[0];
    const uint32_t half = pods / 2;
    if (pods % 2 != 0)
        wd_refuse(plan->builder, "network: parameter topology: a fat-tree's K must be even, not %u", pods);
    const double hosts = (double)pods * half * half;
    begin(plan, hosts, 5.0 * half * half, 2 * hosts);
    const uint32_t layer = pods * half;
    for (uint32_t i = 0; i < 2 * layer; i++)
        place_switch(plan, i, i % layer / half, pods);
    for (uint32_t core = 0; core < half * half; core++)
        place_switch(plan, 2 * layer + core, (uint64_t)core * pods / ((uint64_t)half * half), pods);
    attach_hosts(plan, half);
    for (uint32_t i = 0; i < layer; i++) {
        for (uint32_t up = 0; up < half; up++) {
            join_switches(plan, i, layer + i / half * half + up);
            join_switches(plan, layer + i, 2 * layer + i % half * half + up);
        }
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

bool topology_generate(wd_builder *builder, const struct settings *settings, struct topology *topology) {
    static const struct {
        const char *name, *example;
        size_t least_sizes, most_sizes;
        void (*generate)(struct plan *plan);
    } generators[] = {
        {"dumbbell", "N, such as dumbbell:2", 1, 1, dumbbell},
        {"fat-tree", "K, such as fat-tree:8", 1, 1, fat_tree},
        {"leaf-spine", "LEAVESxSPINESxHOSTS, such as leaf-spine:9x4x16", 3, 3, leaf_spine},
        {"dragonfly", "HOSTSxROUTERSxGLOBAL, such as dragonfly:2x4x2", 3, 3, dragonfly},
        {"torus", "XxY... with up to 8 sides, such as torus:4x4x4", 1, MOST_SIDES, torus},
    };
    for (size_t i = 0; i < sizeof generators / sizeof *generators; i++) {
        const char *sizes = after_name(settings->topology, generators[i].name);
        if (!sizes)
            continue;
        struct plan plan = {builder, settings};
        plan.size_count = read_sizes(sizes, plan.sizes, generators[i].most_sizes);
        if (plan.size_count < generators[i].least_sizes)
            wd_refuse(builder, "network: parameter topology: \"%s\" is not %s:%s", settings->topology,
                      generators[i].name, generators[i].example);
        generators[i].generate(&plan);
        *topology = plan.topology;
        return true;
    }
    return false;
}
