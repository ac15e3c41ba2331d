/* The graph is cut between the nodes first, then each node's part between its packages, and so on down. That puts the
 * dearest cut first, and suits trees whose branches differ. */
#include "partition/mapping.h"

#include "partition/packing.h"

#include <stdio.h> /* before scotch.h, which needs it */

#include <scotch.h>

enum { MOST_BISECTIONS = 3 }; /* of one level */

static const double IMBALANCE = 0.02; /* of all levels together */

/* Scotch reads NULL as all ones, and is faster then. */
static const SCOTCH_Num *unless_uniform(const uint32_t *weights, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (weights[i] != weights[0])
            return (const SCOTCH_Num *)weights;
    return NULL;
}

static uint32_t *whole_loads(const struct graph *graph) {
    double total = 0;
    for (uint32_t vertex = 0; vertex < graph->vertices; vertex++)
        total += graph->loads[vertex];
    const double scale = weight_scale(total, graph->vertices);
    uint32_t *loads = allocate(graph->vertices * sizeof *loads);
    for (uint32_t vertex = 0; vertex < graph->vertices; vertex++)
        loads[vertex] = whole_weight(scale * graph->loads[vertex]);
    return loads;
}

/* Coarsen, bisect recursively, refine on the way back up, and then enforce the balance. Scotch's ready-made strategies
 * try each bisection twenty times, which on a graph with hubs takes longer than the simulation. */
static bool choose_strategy(SCOTCH_Strat *strategy, uint32_t parts, double imbalance) {
    bytes refine = {0};
    bytes text = {0};
    const int thousandths = MAX((int)(1000 * imbalance), 1); /* as %f would follow the locale */
    bytes_printf(&refine, "f{bal=%de-3,move=200}", thousandths);
    bytes_printf(&text, "m{vert=%u,low=r{job=t,map=t,poli=S,bal=%de-3,", MAX(20 * parts, 10000), thousandths);
    bytes_printf(&text, "sep=m{vert=120,low=h{pass=4}%s,asc=b{bnd=%s,org=%s}}},", refine.items, refine.items,
                 refine.items);
    bytes_printf(&text, "asc=b{bnd=d{pass=40}%s,org=%s}}x{bal=%de-3}", refine.items, refine.items, thousandths);
    const bool chosen = SCOTCH_stratGraphMap(strategy, bytes_text(&text)) == 0;
    bytes_free(&refine);
    bytes_free(&text);
    return chosen;
}

/* Only the unweighted target gives parts that lie near each other numbers that do. */
static bool choose_target(SCOTCH_Arch *target, const SCOTCH_Num *sizes, uint32_t count) {
    return (unless_uniform((const uint32_t *)sizes, count) ? SCOTCH_archCmpltw(target, (SCOTCH_Num)count, sizes)
                                                           : SCOTCH_archCmplt(target, (SCOTCH_Num)count)) == 0;
}

static bool map_repeatably(const SCOTCH_Graph *graph, const SCOTCH_Arch *target, SCOTCH_Strat *strategy,
                           SCOTCH_Num *parts) {
    SCOTCH_Context context;
    SCOTCH_Graph bound;
    SCOTCH_contextInit(&context);
    SCOTCH_graphInit(&bound);
    bool mapped = SCOTCH_contextOptionSetNum(&context, SCOTCH_OPTIONNUMDETERMINISTIC, 1) == 0 &&
                  SCOTCH_contextOptionSetNum(&context, SCOTCH_OPTIONNUMRANDOMFIXEDSEED, 1) == 0 &&
                  SCOTCH_contextRandomClone(&context) == 0;
    if (mapped)
        SCOTCH_contextRandomSeed(&context, 1);
    mapped = mapped && SCOTCH_contextThreadSpawn(&context, 1, NULL) == 0 &&
             SCOTCH_contextBindGraph(&context, graph, &bound) == 0 &&
             SCOTCH_graphMap(&bound, target, strategy, parts) == 0;
    SCOTCH_graphExit(&bound);
    SCOTCH_contextExit(&context);
    return mapped;
}

_Static_assert(sizeof(SCOTCH_Num) == sizeof(uint32_t), "this needs the Scotch that has 32-bit integers");

/* Divides the graph into parts whose loads are in proportion to `sizes`. */
static bool split(const struct graph *graph, const SCOTCH_Num *sizes, uint32_t count, double imbalance,
                  uint32_t *parts) {
    uint32_t *loads = whole_loads(graph);
    SCOTCH_Graph source;
    SCOTCH_Arch target;
    SCOTCH_Strat strategy;
    SCOTCH_graphInit(&source);
    SCOTCH_archInit(&target);
    SCOTCH_stratInit(&strategy);
    const bool mapped = SCOTCH_graphBuild(&source, 0, (SCOTCH_Num)graph->vertices, (const SCOTCH_Num *)graph->first,
                                          NULL, unless_uniform(loads, graph->vertices), NULL,
                                          (SCOTCH_Num)graph_edges(graph), (const SCOTCH_Num *)graph->neighbours,
                                          unless_uniform(graph->costs, graph_edges(graph))) == 0 &&
                        choose_target(&target, sizes, count) && choose_strategy(&strategy, count, imbalance) &&
                        map_repeatably(&source, &target, &strategy, (SCOTCH_Num *)parts);
    SCOTCH_stratExit(&strategy);
    SCOTCH_archExit(&target);
    SCOTCH_graphExit(&source);
    free(loads);
    return mapped;
}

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
static uint32_t count_branches(const struct location *ranks, uint32_t count, SCOTCH_Num *sizes) {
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
static uint32_t pair_up(SCOTCH_Num *sizes, uint32_t branches) {
    SCOTCH_Num halves[2] = {0};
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
    SCOTCH_Num *sizes = allocate(task.rank_count * sizeof *sizes);
    const uint32_t domains = count_branches(task.ranks, task.rank_count, sizes);
    const bool bisects = domains < task.rank_count && domains <= 1 << MOST_BISECTIONS;
    const uint32_t branches = bisects ? pair_up(sizes, domains) : domains;
    uint32_t *parts = allocate(task.vertex_count * sizeof *parts);
    struct graph graph = graph_induce(whole, task.vertices, task.vertex_count, mapping->scratch);
    cap_loads(graph.loads, graph.vertices, task.rank_count);
    bool mapped = split(&graph, sizes, branches, mapping->imbalance / (bisects ? MOST_BISECTIONS : 1), parts);
    graph_release(&graph);
    struct buckets members = buckets_sort(parts, mapped ? task.vertex_count : 0, branches);
    for (uint32_t i = 0; mapped && i < task.vertex_count; i++)
        members.items[i] = task.vertices[members.items[i]];
    for (uint32_t branch = 0; mapped && branch < branches; task.ranks += sizes[branch++])
        mapped = assign(mapping, whole,
                        (struct task){task.ranks, (uint32_t)sizes[branch], members.items + members.first[branch],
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
