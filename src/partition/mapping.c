/* The graph is cut between the nodes first, then each node's part between its packages, and so on down. That puts the
 * dearest cut first, and suits trees whose branches differ. */
#include "partition/mapping.h"

#include "partition/packing.h"
#include "partition/split.h"

enum { MOST_BISECTIONS = 3 }; /* of one level */

static const double IMBALANCE = 0.02; /* of all levels together */

struct mapping {
    double imbalance; /* of one level */
    uint32_t *owners;
    uint32_t *scratch;
};

/* Some ranks, sorted by location, and the vertices that they share. */
struct task {
    const struct location *ranks;
    uint32_t rank_count;
    const uint32_t *vertices;
    uint32_t vertex_count;
};

/* The number of ranks in each domain, at the first level that has several. */
static uint32_t count_branches(const struct location *ranks, uint32_t count, uint32_t *sizes) {
    enum level level = LEVEL_NODE;
    while (level < LEVEL_RANK && ranks[0].domains[level] == ranks[count - 1].domains[level])
        level++;
    uint32_t branches = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (i == 0 || ranks[i].domains[level] != ranks[i - 1].domains[level])
            sizes[branches++] = 0;
        sizes[branches - 1]++;
    }
    return branches;
}

/* Scotch refines one cut much better than several at once, which between a few dear domains is worth the extra passes.
 */
static uint32_t pair_up(uint32_t *sizes, uint32_t branches) {
    uint32_t halves[2] = {0};
    for (uint32_t branch = 0; branch < branches; branch++)
        halves[branch >= branches / 2] += sizes[branch];
    memcpy(sizes, halves, sizeof halves);
    return 2;
}

// NOLINTNEXTLINE(misc-no-recursion): a machine has few levels
static bool assign(const struct mapping *mapping, const struct graph *whole, struct task task) {
    if (task.rank_count == 1 || task.vertex_count <= task.rank_count) {
        for (uint32_t i = 0; i < task.vertex_count; i++)
            mapping->owners[task.vertices[i]] = task.ranks[i % task.rank_count].domains[LEVEL_RANK];
        return true;
    }
    uint32_t *sizes = allocate(task.rank_count * sizeof *sizes);
    const uint32_t domains = count_branches(task.ranks, task.rank_count, sizes);
    const bool bisects = domains < task.rank_count && domains <= 1 << MOST_BISECTIONS;
    const uint32_t branches = bisects ? pair_up(sizes, domains) : domains;
    uint32_t *parts = allocate(task.vertex_count * sizeof *parts);
    struct graph graph = graph_induce(whole, task.vertices, task.vertex_count, mapping->scratch);
    cap_loads(graph.loads, graph.vertices, task.rank_count);
    bool mapped = graph_split(&graph, sizes, branches, mapping->imbalance / (bisects ? MOST_BISECTIONS : 1), parts);
    graph_release(&graph);
    struct buckets members = buckets_sort(parts, mapped ? task.vertex_count : 0, branches);
    for (uint32_t i = 0; mapped && i < task.vertex_count; i++)
        members.items[i] = task.vertices[members.items[i]];
    for (uint32_t branch = 0; mapped && branch < branches; task.ranks += sizes[branch++])
        mapped = assign(mapping, whole,
                        (struct task){task.ranks, sizes[branch], members.items + members.first[branch],
                                      members.first[branch + 1] - members.first[branch]});
    buckets_free(&members);
    free(parts);
    free(sizes);
    return mapped;
}

static int compare_locations(const void *left, const void *right) {
    const uint32_t *a = ((const struct location *)left)->domains;
    const uint32_t *b = ((const struct location *)right)->domains;
    enum level level = LEVEL_NODE;
    while (level < LEVEL_RANK && a[level] == b[level])
        level++;
    return COMPARE(a[level], b[level]);
}

static uint32_t count_branching_levels(const struct machine *machine) {
    uint32_t levels = 0;
    for (enum level level = LEVEL_NODE; level < LEVELS; level++) {
        bool branches = false;
        for (uint32_t rank = 0; rank < machine->ranks; rank++) {
            const uint32_t *domains = machine->locations[rank].domains;
            branches |= domains[level] != (level == LEVEL_NODE ? 0 : domains[level - 1]);
        }
        levels += branches;
    }
    return MAX(levels, 1);
}

/* Numbers the vertex, and those that follow it along first edges. Returns the new count. */
static uint32_t follow_strand(const struct graph *graph, uint32_t vertex, bool *reached, uint32_t *order,
                              uint32_t count) {
    while (!reached[vertex]) {
        reached[order[count++] = vertex] = true;
        if (graph->first[vertex] < graph->first[vertex + 1])
            vertex = graph->neighbours[graph->first[vertex]];
    }
    return count;
}

/* Scotch is much faster when neighbours lie close together in memory, and cuts a lattice better when it is numbered
 * row by row. So this goes breadth first, but by whole strands. */
static uint32_t *order_by_neighbourhood(const struct graph *graph) {
    uint32_t *order = allocate(graph->vertices * sizeof *order);
    bool *reached = allocate_zeroed(graph->vertices, sizeof *reached);
    for (uint32_t next = 0, count = 0, root = 0; next < graph->vertices; next++) {
        while (next == count)
            count = follow_strand(graph, root++, reached, order, count);
        for (uint32_t edge = graph->first[order[next]]; edge < graph->first[order[next] + 1]; edge++)
            count = follow_strand(graph, graph->neighbours[edge], reached, order, count);
    }
    free(reached);
    return order;
}

uint32_t *mapping_compute(const struct graph *graph, const struct machine *machine) {
    const size_t size = graph->vertices * sizeof(uint32_t);
    struct mapping mapping = {IMBALANCE / count_branching_levels(machine), allocate(size),
                              memset(allocate(size), 0xff, size)};
    struct location *ranks = allocate(machine->ranks * sizeof *ranks);
    memcpy(ranks, machine->locations, machine->ranks * sizeof *ranks);
    sort_items(ranks, machine->ranks, sizeof *ranks, compare_locations);
    uint32_t *order = order_by_neighbourhood(graph);
    if (!assign(&mapping, graph, (struct task){ranks, machine->ranks, order, graph->vertices})) {
        free(mapping.owners);
        mapping.owners = NULL;
    }
    free(order);
    free(ranks);
    free(mapping.scratch);
    return mapping.owners;
}
