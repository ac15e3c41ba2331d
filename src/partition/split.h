/* One cut of a graph, made by Scotch. */
#pragma once

#include "partition/graph.h"

/* Divides the graph into `count` parts whose loads are in proportion to `sizes`, and gives each vertex's part. The
 * same graph always gives the same parts. False if Scotch fails. */
bool graph_split(const struct graph *graph, const uint32_t *sizes, uint32_t count, double imbalance, uint32_t *parts);
