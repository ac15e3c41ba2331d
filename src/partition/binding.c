#include "partition/binding.h"

#include "base/simulated.h"

static uint32_t count_cores(hwloc_topology_t topology, hwloc_const_cpuset_t cpus) {
    const int depth = topology_core_depth(topology);
    uint32_t cores = 0;
    for (hwloc_obj_t core = NULL; (core = hwloc_get_next_obj_covering_cpuset_by_depth(topology, cpus, depth, core));)
        cores++;
    return cores;
}

static bool is_crowded(hwloc_topology_t topology, hwloc_cpuset_t *cpus, uint32_t ranks, uint32_t rank) {
    hwloc_cpuset_t contested = hwloc_bitmap_alloc();
    uint32_t rivals = 0;
    for (uint32_t other = 0; other < ranks; other++) {
        if (hwloc_bitmap_intersects(cpus[other], cpus[rank])) {
            hwloc_bitmap_or(contested, contested, cpus[other]);
            rivals++;
        }
    }
    const bool crowded = rivals > count_cores(topology, contested);
    hwloc_bitmap_free(contested);
    return crowded;
}

/* A rank gets its whole share of the node, not one core of it. So runs that fit on the node together have a core for
 * each rank within every share, and need not know of each other. */
struct seat binding_plan(hwloc_topology_t topology, hwloc_cpuset_t *cpus, uint32_t ranks, uint32_t rank) {
    hwloc_const_cpuset_t all = hwloc_topology_get_topology_cpuset(topology);
    const bool has_room = ranks <= count_cores(topology, all);
    bool moves = has_room;
    for (uint32_t i = 0; i < ranks; i++)
        moves = moves && hwloc_bitmap_isincluded(all, cpus[i]);
    if (moves) {
        hwloc_cpuset_t *shares = topology_divide(topology, ranks);
        for (uint32_t i = 0; i < ranks; i++)
            hwloc_bitmap_copy(cpus[i], shares[i]);
        cpusets_free(shares, ranks);
    }
    return (struct seat){moves, is_crowded(topology, cpus, ranks, rank)};
}

static hwloc_cpuset_t *share_bindings(const struct world *world, hwloc_topology_t topology) {
    hwloc_cpuset_t own = hwloc_bitmap_alloc();
    if (topology && hwloc_get_cpubind(topology, own, HWLOC_CPUBIND_THREAD) != 0)
        hwloc_bitmap_zero(own);
    int64_t words = MAX(hwloc_bitmap_nr_ulongs(own), 1);
    world_max(world, &words, 1);
    unsigned long *masks = allocate_zeroed(world->node_ranks * (size_t)words, sizeof *masks);
    hwloc_bitmap_to_ulongs(own, (unsigned)words, masks + world->node_rank * words);
    world_share_on_node(world, masks, (size_t)words * sizeof *masks);
    hwloc_cpuset_t *cpus = allocate(world->node_ranks * sizeof *cpus);
    for (uint32_t i = 0; i < world->node_ranks; i++) {
        cpus[i] = hwloc_bitmap_alloc();
        hwloc_bitmap_from_ulongs(cpus[i], (unsigned)words, masks + i * words);
    }
    free(masks);
    hwloc_bitmap_free(own);
    return cpus;
}

static struct machine gather_machine(const struct world *world, struct location own) {
    bytes *gathered = world_gather(world, &(bytes){(char *)&own, sizeof own, sizeof own});
    if (!gathered)
        return (struct machine){world->ranks};
    struct location *locations = allocate(world->ranks * sizeof *locations);
    for (uint32_t rank = 0; rank < world->ranks; rank++)
        memcpy(&locations[rank], gathered[rank].items, sizeof own);
    world_free_gathered(world, gathered);
    return machine_new(locations, world->ranks);
}

struct machine binding_settle(const struct world *world, bool may_move, bool *is_oversubscribed) {
    hwloc_topology_t topology = NULL;
    const bool is_known = !IS_SIMULATED && world->node_ranks > 1 && hwloc_topology_init(&topology) == 0 &&
                          hwloc_topology_load(topology) == 0;
    hwloc_cpuset_t *cpus = share_bindings(world, is_known ? topology : NULL);
    struct location location = {{world->node}};
    if (is_known) {
        const struct seat seat =
            may_move ? binding_plan(topology, cpus, world->node_ranks, world->node_rank)
                     : (struct seat){false, is_crowded(topology, cpus, world->node_ranks, world->node_rank)};
        *is_oversubscribed = seat.is_oversubscribed;
        /* Where binding is forbidden the run is only slower. */
        if (!seat.moves || hwloc_set_cpubind(topology, cpus[world->node_rank], HWLOC_CPUBIND_THREAD) == 0)
            location = topology_locate(topology, world->node, cpus[world->node_rank]);
    }
    cpusets_free(cpus, world->node_ranks);
    if (topology)
        hwloc_topology_destroy(topology);
    return gather_machine(world, location);
}
