/* Vertices that should stay together. */
#pragma once

#include "partition/graph.h"

struct clusters {
    uint32_t *of; /* by vertex; numbered in order of their first vertices */
    uint32_t count;
};

/* Of a graph of places: the coupled models with a Select function, and those that are small beside a rank's share and
 * have more traffic inside than across their border. */
struct clusters clusters_of_hierarchy(const struct workload *workload, const struct graph *graph, uint32_t ranks);

/* Joins the ends of the edges with the shortest delays, for as long as the ranks can still be balanced. The edges
 * between clusters then have `*least_class` or more. */
struct clusters clusters_of_short_delays(const struct graph *graph, uint32_t ranks, uint32_t *least_class);
