#include "partition/glance.h"

#include "base/hash.h"
#include "model/flatten.h"
#include "partition/workload.h"

enum { SAMPLED_ATOMICS = 64, MANY_RECEIVERS = 32, MOST_PATHS_IN_A_SPARSE_GRAPH = 16 };
/* A random graph has short lines by chance, but seldom one that goes from each place to the one just before it. */
enum { STEPS_IN_A_CASCADE = 6, WEIGHT_OF_A_SHORTEST_STEP = 3 };

static const double POOR_CUT = 0.2, MOST_ATOMICS = 0.75, MANY_ATOMICS = 0.25;

struct sampling {
    const range_list *ranges;
    struct flattener flattener;
    float traffic; /* of the last path, or negative */
    struct glance sums;
};

static uint32_t rank_at(const range_list *ranges, uint32_t place) {
    return ranges->items[ranges_find(ranges, place)].rank;
}

/* Of the port that has just been flattened. Returns how many are cut and have no delay. */
static size_t count_paths(struct sampling *sampling, uint32_t sender) {
    size_t sudden = 0;
    for (size_t i = 0; i < sampling->flattener.paths.count; i++) {
        const struct coupling_path *path = &sampling->flattener.paths.items[i];
        const uint32_t receivers = path->place_step > 0 ? path->end_slot - path->first_slot : 1;
        const uint32_t any_receiver = path->place + (uint32_t)(hash_mix(sender, i) % receivers) * path->place_step;
        const bool is_cut = rank_at(sampling->ranges, any_receiver) != rank_at(sampling->ranges, sender);
        sampling->sums.paths++;
        sampling->sums.cut_paths += is_cut;
        sampling->sums.cut_narrow_paths += is_cut && receivers < MANY_RECEIVERS;
        sampling->sums.has_hints |= sampling->traffic >= 0 && path->traffic != sampling->traffic;
        sampling->traffic = path->traffic;
        sudden += is_cut && path->delay == 0;
    }
    return sudden;
}

/* The nearest place below this one that it reaches with no delay, or else itself. Sets `reaches_back` if it is also
 * coupled to the place that the walk came from. */
static uint32_t step_down(struct flattener *flattener, uint32_t place, uint32_t came_from, bool *reaches_back) {
    const struct frame *parent = cursor_seek(&flattener->cursor, place);
    const uint32_t ports = parent->child.component->kind->interface->outputs.count;
    uint32_t next = place;
    for (uint32_t port = 0; port < ports && flatten_port(flattener, port); port++) {
        for (size_t i = 0; i < flattener->paths.count; i++) {
            const struct coupling_path *path = &flattener->paths.items[i];
            *reaches_back |= path->place == came_from && came_from != place;
            if (path->delay == 0 && path->place < place && (next == place || path->place > next))
                next = path->place;
        }
    }
    return next;
}

/* Whether a one-way line of couplings with no delay leads from here to ever earlier places in the Select order. */
static bool heads_a_cascade(struct flattener *flattener, uint32_t place) {
    bool reaches_back = false;
    for (uint32_t steps = 0, came_from = place; steps < STEPS_IN_A_CASCADE;) {
        const uint32_t next = step_down(flattener, place, came_from, &reaches_back);
        if (next == place || reaches_back || flattener->paths.count >= MANY_RECEIVERS)
            return false;
        steps += next + 1 == place ? WEIGHT_OF_A_SHORTEST_STEP : 1;
        came_from = place;
        place = next;
    }
    return true;
}

struct glance glance_at(const struct model *model, const range_list *ranges) {
    struct sampling sampling = {ranges, flattener_new(model), -1, {.has_hints = model_has_load_hints(model)}};
    for (uint32_t i = 0; i < SAMPLED_ATOMICS && model->root->atomics > 0; i++) {
        const uint32_t place = (uint32_t)(hash_mix(i, 0) % model->root->atomics);
        const struct frame *parent = cursor_seek(&sampling.flattener.cursor, place);
        const struct ports *outputs = &parent->child.component->kind->interface->outputs;
        bool broadcasts = false;
        for (uint32_t port = 0; port < outputs->count && flatten_port(&sampling.flattener, port); port++)
            broadcasts |= count_paths(&sampling, place) >= MANY_RECEIVERS && !outputs->items[port].is_array;
        sampling.sums.share_of_broadcasters += broadcasts;
        /* A model that has an end time expects time to pass, and its atomics to take some. */
        sampling.sums.share_in_cascades += model->until == WD_NEVER && heads_a_cascade(&sampling.flattener, place);
    }
    flattener_free(&sampling.flattener);
    const struct glance sums = sampling.sums;
    return (struct glance){sums.has_hints,
                           sums.paths / SAMPLED_ATOMICS,
                           sums.cut_paths / SAMPLED_ATOMICS,
                           sums.cut_narrow_paths / SAMPLED_ATOMICS,
                           sums.share_of_broadcasters / SAMPLED_ATOMICS,
                           sums.share_in_cascades / SAMPLED_ATOMICS};
}

bool glance_wants_graph(const struct glance *glance) {
    return glance->has_hints ||
           (glance->cut_narrow_paths > POOR_CUT * glance->paths && glance->paths <= MOST_PATHS_IN_A_SPARSE_GRAPH);
}

bool glance_sees_cascades(const struct glance *glance) {
    return glance->share_in_cascades >= MANY_ATOMICS;
}

bool glance_wants_one_rank(const struct glance *glance) {
    return glance->share_of_broadcasters >= MOST_ATOMICS;
}
