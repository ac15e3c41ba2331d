#include "partition/clusters.h"

#include "model/cursor.h"
#include "partition/packing.h"

/* A coupled model is kept whole only if this many of it fit in a rank's share. */
enum { CLUSTERS_IN_A_SHARE = 32 };

static const double MOST_IMBALANCE_FOR_LOOKAHEAD = 0.15;

static bool is_cohesive(const struct graph *graph, uint32_t first, uint32_t end) {
    double inside = 0;
    double across = 0;
    for (uint32_t edge = graph->first[first]; edge < graph->first[end]; edge++)
        *(graph->neighbours[edge] >= first && graph->neighbours[edge] < end ? &inside : &across) += graph->costs[edge];
    return inside / 2 >= across;
}

/* The size of the largest coupled model that starts at the cursor's place and has no more than the load, or 1. */
static uint32_t largest_light_model(const struct cursor *cursor, uint32_t place, const double *load_before,
                                    double most_load) {
    uint32_t size = 1;
    for (uint32_t depth = cursor->depth; depth-- > 0 && cursor->frames[depth].first_place == place;) {
        const uint32_t atomics = cursor->frames[depth].coupled->atomics;
        if (load_before[place + atomics] - load_before[place] > most_load)
            break;
        size = atomics;
    }
    return size;
}

struct clusters clusters_of_hierarchy(const struct workload *workload, const struct graph *graph, uint32_t ranks) {
    struct clusters clusters = {allocate(graph->vertices * sizeof *clusters.of)};
    double *load_before = allocate_zeroed((size_t)graph->vertices + 1, sizeof *load_before);
    for (uint32_t place = 0; place < graph->vertices; place++)
        load_before[place + 1] = load_before[place] + graph->loads[place];
    const double most_load = workload->total_load / ranks / CLUSTERS_IN_A_SHARE;
    struct cursor cursor = cursor_new(workload->model);
    /* Within a model that was too loose, only those that are half its size are tried, which bounds the work. */
    uint32_t loose_end = 0;
    double loose_load = 0;
    for (uint32_t place = 0; place < graph->vertices; clusters.count++) {
        const wd_coupled *group = cursor_seek(&cursor, place)->group.coupled;
        const uint32_t least = group ? group->atomics : 1;
        uint32_t size =
            largest_light_model(&cursor, place, load_before, place < loose_end ? loose_load / 2 : most_load);
        while (size > least && !is_cohesive(graph, place, place + size)) {
            loose_end = MAX(loose_end, place + size);
            loose_load = load_before[place + size] - load_before[place];
            size = largest_light_model(&cursor, place, load_before, loose_load / 2);
        }
        for (const uint32_t end = place + MAX(size, least); place < end; place++)
            clusters.of[place] = clusters.count;
    }
    cursor_free(&cursor);
    free(load_before);
    return clusters;
}

/* In this forest a parent is never above its child, so a root is its tree's first vertex. */
static uint32_t find_root(uint32_t *parents, uint32_t vertex) {
    while (parents[vertex] != vertex)
        vertex = parents[vertex] = parents[parents[vertex]];
    return vertex;
}

static void join_class(const struct graph *graph, uint32_t class, uint32_t *parents) {
    for (uint32_t vertex = 0; vertex < graph->vertices; vertex++) {
        for (uint32_t edge = graph->first[vertex]; edge < graph->first[vertex + 1]; edge++) {
            if (graph->classes[edge] != class || graph->neighbours[edge] > vertex)
                continue;
            const uint32_t a = find_root(parents, vertex);
            const uint32_t b = find_root(parents, graph->neighbours[edge]);
            parents[MAX(a, b)] = MIN(a, b);
        }
    }
}

static struct clusters number_trees(const uint32_t *parents, uint32_t vertices) {
    struct clusters clusters = {allocate(vertices * sizeof *clusters.of)};
    for (uint32_t vertex = 0; vertex < vertices; vertex++)
        clusters.of[vertex] = parents[vertex] == vertex ? clusters.count++ : clusters.of[parents[vertex]];
    return clusters;
}

static double packed_imbalance(const struct graph *graph, struct clusters clusters, uint32_t ranks) {
    double *sums = allocate_zeroed(clusters.count, sizeof *sums);
    float *loads = allocate(clusters.count * sizeof *loads);
    for (uint32_t vertex = 0; vertex < graph->vertices; vertex++)
        loads[clusters.of[vertex]] = (float)(sums[clusters.of[vertex]] += graph->loads[vertex]);
    const double imbalance = pack_by_load(loads, clusters.count, ranks, NULL);
    free(loads);
    free(sums);
    return imbalance;
}

struct clusters clusters_of_short_delays(const struct graph *graph, uint32_t ranks, uint32_t *least_class) {
    uint64_t present = 0;
    for (uint32_t edge = 0; edge < graph_edges(graph); edge++)
        present |= UINT64_C(1) << graph->classes[edge];
    uint32_t *parents = allocate(graph->vertices * sizeof *parents);
    for (uint32_t vertex = 0; vertex < graph->vertices; vertex++)
        parents[vertex] = vertex;
    struct clusters best = number_trees(parents, graph->vertices);
    const double most_imbalance = packed_imbalance(graph, best, ranks) + MOST_IMBALANCE_FOR_LOOKAHEAD;
    for (; present; present &= present - 1) {
        join_class(graph, (uint32_t)__builtin_ctzll(present), parents);
        const struct clusters joined = number_trees(parents, graph->vertices);
        const bool balances = packed_imbalance(graph, joined, ranks) <= most_imbalance;
        free(balances ? best.of : joined.of);
        if (!balances)
            break;
        best = joined;
    }
    *least_class = present ? (uint32_t)__builtin_ctzll(present) : DELAY_CLASSES;
    free(parents);
    return best;
}
