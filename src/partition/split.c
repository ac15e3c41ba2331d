/* All calls of Scotch, whose version may be 6 or 7 and whose integers may have 32 or 64 bits. */
#include "partition/split.h"

#include <stdio.h> /* before scotch.h, which needs it */

#include <scotch.h>

/* Our numbers as Scotch's. Copying a large graph takes time, so they are the same memory if the sizes agree. */
struct numbers {
    const SCOTCH_Num *items;
    SCOTCH_Num *copy; /* to be freed */
};

static struct numbers numbers_of(const uint32_t *items, size_t count) {
    if (sizeof(SCOTCH_Num) == sizeof *items)
        return (struct numbers){(const SCOTCH_Num *)(const void *)items};
    SCOTCH_Num *copy = allocate(count * sizeof *copy);
    for (size_t i = 0; i < count; i++)
        copy[i] = (SCOTCH_Num)items[i];
    return (struct numbers){copy, copy};
}

/* Equal weights give NULL, which Scotch reads as all ones, and is faster with. */
static struct numbers weights_of(const uint32_t *weights, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (weights[i] != weights[0])
            return numbers_of(weights, count);
    return (struct numbers){0};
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
    bytes_printf(&text, "m{vert=%u,low=r{job=t,map=t,poli=S,bal=%de-3,",
                 parts == 2 ? INT32_MAX : MAX(20 * parts, 10000), thousandths);
    bytes_printf(&text, "sep=m{vert=120,low=h{pass=4}%s,asc=b{bnd=%s,org=%s}}},", refine.items, refine.items,
                 refine.items);
    bytes_printf(&text, "asc=b{bnd=d{pass=40}%s,org=%s}}x{bal=%de-3}", refine.items, refine.items, thousandths);
    const bool chosen = SCOTCH_stratGraphMap(strategy, bytes_text(&text)) == 0;
    bytes_free(&refine);
    bytes_free(&text);
    return chosen;
}

/* Only the unweighted target gives parts that lie near each other numbers that do. */
static bool choose_target(SCOTCH_Arch *target, const uint32_t *sizes, uint32_t count) {
    const struct numbers weights = weights_of(sizes, count);
    const int status = weights.items ? SCOTCH_archCmpltw(target, (SCOTCH_Num)count, weights.items)
                                     : SCOTCH_archCmplt(target, (SCOTCH_Num)count);
    free(weights.copy);
    return status == 0;
}

#if SCOTCH_VERSION >= 7
/* The result depends on the random numbers and on the number of threads, so a context of our own fixes both. */
static bool map_repeatably(SCOTCH_Graph *graph, const SCOTCH_Arch *target, SCOTCH_Strat *strategy, SCOTCH_Num *parts) {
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
#else
/* Scotch 6 has one generator of random numbers for the whole process. */
static bool map_repeatably(SCOTCH_Graph *graph, const SCOTCH_Arch *target, SCOTCH_Strat *strategy, SCOTCH_Num *parts) {
    SCOTCH_randomSeed(1);
    SCOTCH_randomReset();
    return SCOTCH_graphMap(graph, target, strategy, parts) == 0;
}
#endif

static bool map(SCOTCH_Graph *graph, const uint32_t *sizes, uint32_t count, double imbalance, SCOTCH_Num *parts) {
    SCOTCH_Arch target;
    SCOTCH_Strat strategy;
    SCOTCH_archInit(&target);
    SCOTCH_stratInit(&strategy);
    const bool mapped = choose_target(&target, sizes, count) && choose_strategy(&strategy, count, imbalance) &&
                        map_repeatably(graph, &target, &strategy, parts);
    SCOTCH_stratExit(&strategy);
    SCOTCH_archExit(&target);
    return mapped;
}

bool graph_split(const struct graph *graph, const uint32_t *sizes, uint32_t count, double imbalance, uint32_t *parts) {
    const uint32_t edges = graph_edges(graph);
    uint32_t *whole = whole_loads(graph);
    const struct numbers first = numbers_of(graph->first, (size_t)graph->vertices + 1);
    const struct numbers neighbours = numbers_of(graph->neighbours, edges);
    const struct numbers loads = weights_of(whole, graph->vertices);
    const struct numbers costs = weights_of(graph->costs, edges);
    SCOTCH_Num *chosen = allocate(graph->vertices * sizeof *chosen);
    SCOTCH_Graph source;
    SCOTCH_graphInit(&source);
    const bool mapped = SCOTCH_graphBuild(&source, 0, (SCOTCH_Num)graph->vertices, first.items, NULL, loads.items, NULL,
                                          (SCOTCH_Num)edges, neighbours.items, costs.items) == 0 &&
                        map(&source, sizes, count, imbalance, chosen);
    SCOTCH_graphExit(&source);
    for (uint32_t vertex = 0; mapped && vertex < graph->vertices; vertex++)
        parts[vertex] = (uint32_t)chosen[vertex];
    free(chosen);
    free(costs.copy);
    free(loads.copy);
    free(neighbours.copy);
    free(first.copy);
    free(whole);
    return mapped;
}
