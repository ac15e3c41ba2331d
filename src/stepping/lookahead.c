#include "stepping/lookahead.h"

#include "base/table.h"
#include "model/flatten.h"
#include "stepping/agenda.h"

static wd_time least_of(const struct coupling_path *paths, size_t count) {
    wd_time least = WD_NEVER;
    for (size_t i = 0; i < count; i++)
        least = MIN(least, paths[i].delay);
    return least;
}

/* A wiring function's mistake is reported when an input takes that path. Until then, it may lead anywhere at once. */
static bool flatten_input(struct flattener *flattener, uint32_t port) {
    flattener->problem.count = 0;
    return flatten_root_input(flattener, port, ANY_SLOT);
}

wd_time least_input_delay(const struct model *model) {
    struct flattener flattener = flattener_new(model);
    wd_time least = WD_NEVER;
    for (uint32_t port = 0; least > 0 && port < model->root->interface.inputs.count; port++)
        least =
            flatten_input(&flattener, port) ? MIN(least, least_of(flattener.paths.items, flattener.paths.count)) : 0;
    flattener_free(&flattener);
    return least;
}

/* Dijkstra's search. It flattens the couplings of only those atomics that it reaches. */
struct search {
    struct flattener flattener;
    agenda frontier;
    struct table distances; /* from a place to the least delay found so far, plus 1 */
    /* Where each of many atomics leads to all the others, this keeps the work linear. From a run of receivers to the
     * least delay at which all have been reached, plus 1. */
    struct table runs;
};

static bool improve(struct table *table, struct table_key key, wd_time distance) {
    const uint64_t known = table_get(table, key);
    if (known != 0 && known - 1 <= (uint64_t)distance)
        return false;
    table_put(table, key, (uint64_t)distance + 1);
    return true;
}

static void follow_paths(struct search *search, wd_time start) {
    for (size_t i = 0; i < search->flattener.paths.count; i++) {
        const struct coupling_path *path = &search->flattener.paths.items[i];
        const wd_time distance = ticks_add(start, path->delay);
        const uint32_t count = path->place_step ? path->end_slot - path->first_slot : 1;
        const struct table_key run = {(uint64_t)path->place_step << 32 | count, path->place};
        if (count > 1 && !improve(&search->runs, run, distance))
            continue;
        for (uint32_t each = 0, place = path->place; each < count; each++, place += path->place_step)
            if (improve(&search->distances, (struct table_key){.low = place}, distance))
                agenda_add(&search->frontier, (struct appointment){distance, place});
    }
}

/* Returns the least delay to an output of the root that leads straight from the atomic. */
static wd_time visit(struct search *search, struct appointment atomic) {
    struct flattener *flattener = &search->flattener;
    const struct frame *parent = cursor_seek(&flattener->cursor, atomic.place);
    wd_time least = WD_NEVER;
    for (uint32_t port = 0; port < parent->child.component->kind->interface->outputs.count; port++) {
        flatten_port(flattener, port); /* the routes have shown that it succeeds */
        least = MIN(least, ticks_add(atomic.time, least_of(flattener->exits.items, flattener->exits.count)));
        follow_paths(search, atomic.time);
    }
    return least;
}

wd_time least_delay_through(const struct model *model, wd_time least_output_delay) {
    struct search search = {flattener_new(model)};
    wd_time least = WD_NEVER;
    for (uint32_t port = 0; port < model->root->interface.inputs.count; port++) {
        if (flatten_input(&search.flattener, port))
            follow_paths(&search, 0);
        else
            least = least_output_delay;
    }
    while (ticks_add(agenda_first_time(&search.frontier), least_output_delay) < least) {
        const struct appointment atomic = agenda_take_first(&search.frontier);
        const bool is_outdated =
            table_get(&search.distances, (struct table_key){.low = atomic.place}) <= (uint64_t)atomic.time;
        if (!is_outdated) {
            const wd_time found = visit(&search, atomic);
            least = MIN(least, found);
        }
    }
    flattener_free(&search.flattener);
    free(search.frontier.items);
    table_free(&search.distances);
    table_free(&search.runs);
    return least;
}
