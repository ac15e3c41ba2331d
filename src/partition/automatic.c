#include "partition/automatic.h"

#include "partition/clusters.h"
#include "partition/mapping.h"
#include "partition/packing.h"
#include "partition/quality.h"
#include "partition/simple.h"
#include "partition/slices.h"
#include "partition/streaming.h"

#include <assert.h>

/* What a rank that must save every event loses against one whose lookahead spares it that. */
static const double COST_OF_SAVING = 0.25;
static const double REMOTE_MESSAGE_NANOSECONDS = 50;
/* What a message pays for each kind of border that it crosses, in units of the above. */
static const double BORDER_COSTS[LEVELS] = {3, 0.5, 0.25, 1};
/* A simpler partition is tried earlier, and stays unless another is this much better. */
static const double LEAST_GAIN = 0.002;

struct search {
    const struct workload *workload;
    const struct machine *machine;
    wd_time best_lookahead; /* about the most that a balanced partition can have */
    uint32_t *owners;
    struct quality quality;
    bool is_quick;
};

/* The run's time, as a multiple of what it would be with perfect balance and no cut. */
static double estimate_cost(const struct search *search, const struct quality *quality) {
    const struct workload *workload = search->workload;
    double remote = 0;
    for (enum level level = LEVEL_NODE; level < LEVELS; level++)
        remote += BORDER_COSTS[level] * quality->cut_cost.leaving[level];
    if (workload->is_measured)
        remote *= REMOTE_MESSAGE_NANOSECONDS / workload->total_load;
    else if (remote > 0)
        remote /= quality->cut_cost.total;
    /* One short link across the cut sets the horizon of every rank. A model that can stop has no horizon anyway. */
    const bool lacks_lookahead = quality->least_delay < search->best_lookahead && !workload->model->stops;
    const double saved = lacks_lookahead ? 1 - (double)quality->least_delay / (double)search->best_lookahead : 0;
    return (1 + quality->imbalance) * (1 + COST_OF_SAVING * saved) + remote;
}

/* Takes over the owners, which may be NULL. */
static void consider(struct search *search, uint32_t *owners) {
    if (owners && memcmp(owners, search->owners, search->workload->model->root->atomics * sizeof *owners) != 0) {
        struct quality quality = quality_measure(search->workload, search->machine, owners);
        if (estimate_cost(search, &quality) < estimate_cost(search, &search->quality) - LEAST_GAIN) {
            quality_free(&search->quality);
            free(search->owners);
            search->quality = quality;
            search->owners = owners;
            return;
        }
        quality_free(&quality);
    }
    free(owners);
}

static bool is_unbeatable(const struct search *search) {
    return estimate_cost(search, &search->quality) <= 1 + LEAST_GAIN;
}

/* Frees the ranges. NULL if there are none. */
static uint32_t *owners_of_ranges(range_list ranges, uint32_t atomics) {
    uint32_t *owners = ranges.count > 0 ? allocate(atomics * sizeof *owners) : NULL;
    if (owners)
        ranges_fill_list(&ranges, atomics, owners);
    free(ranges.items);
    return owners;
}

/* From the vertices' ranks, which it frees, to the places'. */
static uint32_t *expand(const struct search *search, const uint32_t *vertex_of_place, uint32_t *parts) {
    const uint32_t atomics = search->workload->model->root->atomics;
    uint32_t *owners = parts ? allocate(atomics * sizeof *owners) : NULL;
    for (uint32_t place = 0; parts && place < atomics; place++)
        owners[place] = parts[vertex_of_place[place]];
    free(parts);
    return owners;
}

static void consider_graph(struct search *search, const struct graph *graph, const uint32_t *vertex_of_place) {
    if (is_unbeatable(search))
        return;
    uint32_t *packed = allocate(graph->vertices * sizeof *packed);
    pack_by_load(graph->loads, graph->vertices, search->machine->ranks, packed);
    consider(search, expand(search, vertex_of_place, packed));
    if (is_unbeatable(search) || graph_edges(graph) == 0)
        return;
    uint32_t *parts =
        search->is_quick ? streaming_compute(graph, search->machine->ranks) : mapping_compute(graph, search->machine);
    consider(search, expand(search, vertex_of_place, parts));
}

static void contract(struct graph *graph, struct clusters clusters) {
    if (clusters.count == graph->vertices)
        return;
    const struct graph coarse = graph_contract(graph, clusters.of, clusters.count);
    graph_release(graph);
    *graph = coarse;
}

/* Tries to cut only the longest delays. */
static void consider_lookahead(struct search *search, const struct graph *graph, const uint32_t *vertex_of_place) {
    uint32_t least_class = 0;
    const struct clusters tight = clusters_of_short_delays(graph, search->machine->ranks, &least_class);
    if (least_class < DELAY_CLASSES)
        search->best_lookahead = MIN(search->best_lookahead, (wd_time)(UINT64_C(1) << least_class >> 1));
    if (tight.count < graph->vertices && !is_unbeatable(search)) {
        const uint32_t atomics = search->workload->model->root->atomics;
        struct graph coarse = graph_contract(graph, tight.of, tight.count);
        uint32_t *cluster_of_place = allocate(atomics * sizeof *cluster_of_place);
        for (uint32_t place = 0; place < atomics; place++)
            cluster_of_place[place] = tight.of[vertex_of_place[place]];
        consider_graph(search, &coarse, cluster_of_place);
        free(cluster_of_place);
        graph_release(&coarse);
    }
    free(tight.of);
}

/* Each place's only receiver, or else itself. */
static uint32_t *find_sole_receivers(const struct workload *workload) {
    const uint32_t atomics = workload->model->root->atomics;
    uint32_t *receivers = memset(allocate(atomics * sizeof *receivers), 0xff, atomics * sizeof *receivers);
    for (size_t i = 0; i < workload->declared.count; i++) {
        const struct link *link = &workload->declared.items[i];
        const bool is_sole = receivers[link->from] == NO_VERTEX || receivers[link->from] == link->to;
        receivers[link->from] = is_sole ? link->to : link->from;
    }
    for (size_t i = 0; i < workload->fans.count; i++)
        receivers[workload->fans.items[i].first.from] = workload->fans.items[i].first.from;
    return receivers;
}

/* Two atomics that send only to each other mostly take turns, so a rank for each would only add the way between them.
 */
static void join_pairs(const struct workload *workload, uint32_t *owners) {
    const struct model *model = workload->model;
    uint32_t *receivers = find_sole_receivers(workload);
    struct cursor cursor = cursor_new(model);
    for (uint32_t place = 0; place < model->root->atomics; place++) {
        const uint32_t other = receivers[place];
        if (other >= place || receivers[other] != place)
            continue;
        const struct place_span unit = partition_unit_at(model, &cursor, place);
        if (unit.end - unit.first == 1)
            owners[place] = owners[other];
    }
    cursor_free(&cursor);
    free(receivers);
}

static uint32_t *find_best(const struct workload *workload, const struct machine *machine, bool is_quick) {
    assert(!workload->is_outline && "an outline lacks the links of its lattices");
    const uint32_t atomics = workload->model->root->atomics;
    struct search search = {workload, machine, workload->least_diffuse_delay,
                            owners_of_ranges(partition_block(workload->model, machine->ranks), atomics),
                            .is_quick = is_quick};
    search.quality = quality_measure(workload, machine, search.owners);
    if (!is_unbeatable(&search))
        consider(&search, owners_of_ranges(partition_slices(workload->model, machine->ranks), atomics));
    if (!is_unbeatable(&search)) {
        struct graph graph = graph_of_workload(workload);
        const struct clusters models = clusters_of_hierarchy(workload, &graph, machine->ranks);
        contract(&graph, models);
        if (!is_quick)
            consider_lookahead(&search, &graph, models.of);
        consider_graph(&search, &graph, models.of);
        free(models.of);
        graph_release(&graph);
    }
    quality_free(&search.quality);
    join_pairs(workload, search.owners);
    return search.owners;
}

uint32_t *partition_automatically(const struct workload *workload, const struct machine *machine) {
    return find_best(workload, machine, false);
}

uint32_t *partition_quickly(const struct workload *workload, const struct machine *machine) {
    return find_best(workload, machine, true);
}
