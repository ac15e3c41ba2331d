#include "partition/machine.h"

#include "base/table.h"

#include <unistd.h>

struct machine machine_new(struct location *locations, uint32_t ranks) {
    for (enum level level = LEVEL_NODE; level < LEVEL_RANK; level++) {
        struct table lowest = {0};
        for (uint32_t rank = 0; rank < ranks; rank++) {
            uint32_t *domains = locations[rank].domains;
            const struct table_key key = {level == LEVEL_NODE ? 0 : domains[level - 1], domains[level]};
            if (!table_get(&lowest, key))
                table_put(&lowest, key, (uint64_t)rank + 1);
            domains[level] = (uint32_t)(table_get(&lowest, key) - 1);
            domains[LEVEL_RANK] = rank;
        }
        table_free(&lowest);
    }
    return (struct machine){ranks, locations};
}

struct machine machine_of_nodes(hwloc_topology_t topology, uint32_t nodes, uint32_t ranks) {
    struct location *locations = allocate(ranks * sizeof *locations);
    for (uint32_t node = 0, rank = 0; rank < ranks; node++) {
        const uint32_t count = ranks / nodes + (node < ranks % nodes);
        hwloc_cpuset_t *shares = topology ? topology_divide(topology, count) : NULL;
        for (uint32_t i = 0; i < count; i++)
            locations[rank++] = shares ? topology_locate(topology, node, shares[i]) : (struct location){{node}};
        cpusets_free(shares, shares ? count : 0);
    }
    return machine_new(locations, ranks);
}

void machine_free(struct machine *machine) {
    free(machine->locations);
}

hwloc_topology_t topology_describe(const char *description) {
    hwloc_topology_t topology = NULL;
    if (hwloc_topology_init(&topology) != 0)
        return NULL;
    const int refused = access(description, F_OK) == 0 ? hwloc_topology_set_xml(topology, description)
                                                       : hwloc_topology_set_synthetic(topology, description);
    if (!refused && hwloc_topology_load(topology) == 0)
        return topology;
    hwloc_topology_destroy(topology);
    return NULL;
}

struct location topology_locate(hwloc_topology_t topology, uint32_t node, hwloc_const_cpuset_t cpus) {
    struct location location = {{node, UINT32_MAX, UINT32_MAX}};
    for (hwloc_obj_t object = hwloc_get_obj_covering_cpuset(topology, cpus); object; object = object->parent) {
        if (object->type == HWLOC_OBJ_PACKAGE)
            location.domains[LEVEL_PACKAGE] = object->logical_index;
        else if (hwloc_obj_type_is_dcache(object->type))
            location.domains[LEVEL_CACHE] = (uint32_t)hwloc_bitmap_first(object->cpuset);
    }
    return location;
}

int topology_core_depth(hwloc_topology_t topology) {
    return hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
}

hwloc_cpuset_t *topology_divide(hwloc_topology_t topology, uint32_t ranks) {
    const int depth = topology_core_depth(topology);
    const uint64_t cores = hwloc_get_nbobjs_by_depth(topology, depth);
    hwloc_cpuset_t *shares = allocate(ranks * sizeof *shares);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        const uint64_t first = rank * cores / ranks;
        shares[rank] = hwloc_bitmap_alloc();
        for (uint64_t core = first; core == first || core < (rank + 1) * cores / ranks; core++)
            hwloc_bitmap_or(shares[rank], shares[rank],
                            hwloc_get_obj_by_depth(topology, depth, (unsigned)core)->cpuset);
    }
    return shares;
}

void cpusets_free(hwloc_cpuset_t *sets, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        hwloc_bitmap_free(sets[i]);
    free(sets);
}
