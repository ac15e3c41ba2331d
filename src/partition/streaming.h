/* A partition in a tenth of Scotch's time: Stanton and Kliot's linear deterministic greedy method, run a few times
 * over. */
#pragma once

#include "partition/graph.h"

/* Every vertex's rank. */
uint32_t *streaming_compute(const struct graph *graph, uint32_t ranks);
