/* Maps a graph onto a machine with Scotch. The same input always gives the same result. */
#pragma once

#include "partition/graph.h"
#include "partition/machine.h"

/* Every vertex's rank, or NULL if Scotch failed. */
uint32_t *mapping_compute(const struct graph *graph, const struct machine *machine);
