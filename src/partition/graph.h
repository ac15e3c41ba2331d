/* An undirected weighted graph, with no loops and no parallel edges. */
#pragma once

#include "partition/workload.h"

#define NO_VERTEX UINT32_MAX

/* Scotch takes whole weights, whose sums must fit in 32 bits. This is the factor for `count` that add up to `total`. */
static inline double weight_scale(double total, size_t count) {
    return total > 0 ? MIN(64 * (double)count, 0x1p28) / total : 0;
}

static inline uint32_t whole_weight(double scaled) {
    return MAX((uint32_t)(scaled + 0.5), 1);
}

struct graph {
    uint32_t vertices;
    float *loads;
    uint32_t *first; /* vertex v's edges are those from first[v] to before first[v + 1] */
    uint32_t *neighbours;
    uint32_t *costs;  /* of cutting each edge; whole, so that its two ends agree whatever the order of a sum */
    uint8_t *classes; /* of each edge's least delay; NULL in a subgraph */
};

/* One vertex for each place, whose first edges are its outputs, in their order. Wide fans are sampled, and diffuse
 * links are left out. */
struct graph graph_of_workload(const struct workload *workload);
/* Merges each vertex v into groups[v], which is below `count`. */
struct graph graph_contract(const struct graph *graph, const uint32_t *groups, uint32_t count);
/* The members, in their order, with the edges between them. `scratch` is all NO_VERTEX, before and after. */
struct graph graph_induce(const struct graph *graph, const uint32_t *members, uint32_t count, uint32_t *scratch);
void graph_release(struct graph *graph);

static inline uint32_t graph_edges(const struct graph *graph) {
    return graph->first[graph->vertices];
}

/* Items in order of their keys: those with key k lie from first[k] to before first[k + 1]. */
struct buckets {
    uint32_t *items, *first;
};

struct buckets buckets_sort(const uint32_t *keys, uint32_t items, uint32_t key_count);
void buckets_free(struct buckets *buckets);
