/* Which ranks share a node, a package and a last-level cache. */
#pragma once

#include "base/bytes.h"

#include <hwloc.h>

enum level { LEVEL_NODE, LEVEL_PACKAGE, LEVEL_CACHE, LEVEL_RANK, LEVELS };

/* In a machine, each domain is named by the lowest rank in it. */
struct location {
    uint32_t domains[LEVELS];
};

struct machine {
    uint32_t ranks;
    struct location *locations; /* by rank */
};

/* Takes over the locations, whose domains need only be distinct within the one above. */
struct machine machine_new(struct location *locations, uint32_t ranks);
/* Fills the nodes one after another, and spreads each node's ranks evenly. Without a topology, nodes are flat. */
struct machine machine_of_nodes(hwloc_topology_t topology, uint32_t nodes, uint32_t ranks);
void machine_free(struct machine *machine);

/* From an XML file of lstopo's, or a synthetic description. NULL if it is neither. */
hwloc_topology_t topology_describe(const char *description);
/* Where a rank is that may run on these CPUs. */
struct location topology_locate(hwloc_topology_t topology, uint32_t node, hwloc_const_cpuset_t cpus);
/* Divides the CPUs evenly, in whole cores while they last. Returns sets for cpusets_free. */
hwloc_cpuset_t *topology_divide(hwloc_topology_t topology, uint32_t ranks);
void cpusets_free(hwloc_cpuset_t *sets, uint32_t count);
/* That of the cores, or of the CPUs where hwloc knows of no cores. */
int topology_core_depth(hwloc_topology_t topology);
