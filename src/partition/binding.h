/* Gives ranks cores of their own, and finds out whether there are enough. */
#pragma once

#include "partition/machine.h"
#include "transport/world.h"

struct seat {
    bool moves; /* the rank should be bound to its new CPUs */
    bool is_oversubscribed;
};

/* `cpus` holds where each of a node's ranks may run, and is changed to where they should. */
struct seat binding_plan(hwloc_topology_t topology, hwloc_cpuset_t *cpus, uint32_t ranks, uint32_t rank);

/* Collective. Binds this rank if that is the plan. Only the first rank's machine has locations. */
struct machine binding_settle(const struct world *world, bool may_move, bool *is_oversubscribed);
