#include "kernel/routes.h"

#include "kernel/message.h"
#include "model/couplings.h"
#include "model/lattice.h"
#include "runtime/context.h"

enum { MOST_RECEIVERS_TO_CHECK = 256, MOST_NEIGHBOURS = 8, MOST_BYTES_TO_PREFETCH = 128 };

static bool is_ranged(const struct route *route) {
    return route->slots > 1;
}

static int compare_routes(const void *left, const void *right) {
    const struct route *a = left;
    const struct route *b = right;
    if (is_ranged(a) != is_ranged(b))
        return is_ranged(a) ? 1 : -1;
    if (!is_ranged(a) && a->first_slot != b->first_slot)
        return COMPARE(a->first_slot, b->first_slot);
    if (a->place != b->place)
        return COMPARE((int32_t)a->place, (int32_t)b->place);
    if (a->port != b->port)
        return COMPARE(a->port, b->port);
    return a->slot != b->slot ? COMPARE(a->slot, b->slot) : COMPARE(a->delay, b->delay);
}

static void sort_routes(struct route *routes, size_t count) {
    for (size_t i = 1; i < count; i++) {
        if (compare_routes(&routes[i - 1], &routes[i]) > 0) {
            sort_items(routes, count, sizeof *routes, compare_routes);
            return;
        }
    }
}

static struct route route_resolve(const struct route *ranged, uint32_t sender, uint32_t slot) {
    const uint32_t steps = slot - ranged->first_slot;
    return (struct route){.place = ranged->place + steps * ranged->place_step - sender,
                          .address = ADDRESS_UNKNOWN,
                          .slot = ranged->slot + steps * ranged->slot_step,
                          .port = ranged->port,
                          .delay = ranged->delay};
}

struct route_span routes_search(struct routes *routes, const struct port_routes *port, uint32_t sender, uint32_t slot) {
    const struct route *all = routes_of_port(port);
    struct route_span span = {all, all + port->singles};
    while (span.first < span.end) {
        const struct route *middle = span.first + (span.end - span.first) / 2;
        span = middle->first_slot < slot ? (struct route_span){middle + 1, span.end}
                                         : (struct route_span){span.first, middle};
    }
    while (span.end < all + port->singles && span.end->first_slot == slot)
        span.end++;
    if (port->ranged == 0)
        return span;

    routes->resolved.count = 0;
    VECTOR_RESERVE(routes->resolved, (size_t)1);
    for (; span.first < span.end; span.first++) {
        VECTOR_PUSH(routes->resolved) = *span.first;
        VECTOR_LAST(routes->resolved).first_slot = 0;
    }
    for (const struct route *ranged = all + port->singles; ranged < all + port->singles + port->ranged; ranged++)
        if (slot - ranged->first_slot < ranged->slots)
            VECTOR_PUSH(routes->resolved) = route_resolve(ranged, sender, slot);
    sort_routes(routes->resolved.items, routes->resolved.count);
    return (struct route_span){routes->resolved.items, routes->resolved.items + routes->resolved.count};
}

bool routes_visit_receivers(const struct atomic *sender, bool (*visit)(void *argument, uint32_t place),
                            void *argument) {
    for (uint32_t number = 0; number < sender->behaviour->interface->outputs.count; number++) {
        const struct port_routes *port = &sender->routes[number];
        const struct route *route = routes_of_port(port);
        for (const struct route *end = route + port->singles; route < end; route++)
            if (!visit(argument, sender->place + route->place))
                return false;
        for (const struct route *end = route + port->ranged; route < end; route++) {
            const uint32_t receivers = route->place_step ? route->slots : 1;
            for (uint32_t i = 0; i < receivers; i++)
                if (i == MOST_RECEIVERS_TO_CHECK || !visit(argument, route->place + i * route->place_step))
                    return false;
        }
    }
    return true;
}

void routes_require_exit(wd_context *ctx, const wd_message *output) {
    struct flattener flattener = flattener_new(ctx->model);
    cursor_seek(&flattener.cursor, ctx->atomic->place);
    flatten_port(&flattener, output->port);
    bool exits = false;
    for (size_t i = 0; i < flattener.exits.count; i++)
        exits |=
            output->index >= flattener.exits.items[i].first_slot && output->index < flattener.exits.items[i].end_slot;
    flattener_free(&flattener);
    if (!exits)
        context_fail_address(ctx, output);
}

static bool may_leave_rank(const struct population *population, const struct coupling_path *path) {
    const uint32_t receivers = path->place_step ? path->end_slot - path->first_slot : 1;
    if (population->count == population->model->root->atomics)
        return false;
    for (uint32_t i = 0; i < MIN(receivers, MOST_RECEIVERS_TO_CHECK); i++)
        if (!population_find(population, path->place + i * path->place_step))
            return true;
    return receivers > MOST_RECEIVERS_TO_CHECK;
}

static bool are_alike(const struct route *routes, size_t count) {
    const uint32_t step = count > 1 && routes[1].slot != routes[0].slot;
    for (uint32_t i = 0; i < count; i++)
        if (routes[i].delay != 0 || routes[i].port != routes[0].port || routes[i].slot != routes[0].slot + i * step)
            return false;
    return true;
}

static void append_port(bytes *draft, uint32_t port_number, bool is_array, uint32_t sender,
                        const struct flattener *flattener) {
    const size_t count = flattener->paths.count;
    struct route *routes = bytes_extend(draft, count * sizeof *routes);
    struct port_routes *port = (struct port_routes *)draft->items + port_number;
    port->offset = (uint32_t)((struct port_routes *)routes - port);
    port->is_array = is_array;
    for (size_t i = 0; i < count; i++) {
        const struct coupling_path *path = &flattener->paths.items[i];
        routes[i] = (struct route){
            {path->first_slot},   path->end_slot - path->first_slot, path->place, {path->place_step}, path->slot,
            (uint16_t)path->port, {(uint16_t)path->slot_step},       path->delay};
        if (is_ranged(&routes[i])) {
            port->ranged++;
        } else {
            port->singles++;
            routes[i].place -= sender;
            routes[i].address = ADDRESS_UNKNOWN;
        }
    }
    sort_routes(routes, count);
    port->are_alike = !is_array && are_alike(routes, count);
    port->has_one_neighbour = port->are_alike && port->singles == 1;
    for (size_t i = 1; i < port->singles; i++)
        if (routes[i - 1].first_slot == routes[i].first_slot)
            routes[i - 1].slots = routes[i].slots = 0;
    port->is_one_to_one = port->ranged == 0;
    for (size_t i = 0; i < port->singles; i++)
        port->is_one_to_one &= routes[i].first_slot == i;
}

static void count_neighbours(bytes *draft) {
    struct port_routes *first = (struct port_routes *)draft->items;
    const struct route *routes = routes_of_port(first);
    const size_t count = (size_t)((const struct route *)(draft->items + draft->count) - routes);
    bool are_neighbours = count <= MOST_NEIGHBOURS;
    for (size_t i = 0; i < count && are_neighbours; i++)
        are_neighbours = !is_ranged(&routes[i]) && routes[i].delay == 0;
    first->neighbours = are_neighbours ? (uint8_t)count : 0;
}

static bool draft_routes(struct routes *routes, const struct population *population, const struct atomic *atomic,
                         struct flattener *flattener, bytes *draft) {
    const struct ports *outputs = &atomic->behaviour->interface->outputs;
    const size_t header = outputs->count * sizeof(struct port_routes);
    draft->count = 0;
    memset(bytes_extend(draft, header), 0, header);
    for (uint32_t port = 0; port < outputs->count; port++) {
        if (!flatten_port(flattener, port))
            return false;
        routes->paths += flattener->paths.count;
        append_port(draft, port, outputs->items[port].is_array, atomic->place, flattener);
        routes->most_singles = MAX(routes->most_singles, ((const struct port_routes *)draft->items)[port].singles);
        for (size_t i = 0; i < flattener->paths.count; i++) {
            const struct coupling_path *path = &flattener->paths.items[i];
            routes->least_delay = MIN(routes->least_delay, path->delay);
            if (path->delay < routes->least_remote_delay && may_leave_rank(population, path))
                routes->least_remote_delay = path->delay;
        }
    }
    if (outputs->count > 0)
        count_neighbours(draft);
    return true;
}

/* The routes that were made last for an atomic of some component. The next one shares them if it can. */
struct newest {
    struct port_routes *routes;
    size_t size;
    uint32_t last_place;              /* that has them */
    const struct atomic *only_sender; /* NULL once they are shared */
};

/* Once no further atomic can come to share them. This spares the event path a search of the directory. */
static void fill_in_addresses(const struct newest *newest, const struct population *population) {
    const struct atomic *sender = newest->only_sender;
    for (uint32_t number = 0; sender && number < sender->behaviour->interface->outputs.count; number++) {
        struct port_routes *port = &newest->routes[number];
        struct route *route = (struct route *)(port + port->offset);
        for (const struct route *end = route + port->singles; route < end; route++)
            route->address = population_address(population, sender->place + route->place);
    }
}

/* What is known of a component while routes are being built. */
struct component_notes {
    struct newest newest;
    const struct lattice *lattice; /* or NULL */
    bool is_seen;
};

struct building {
    struct routes *routes;
    const struct population *population;
    struct flattener flattener;
    bytes draft;
    struct component_notes *notes; /* by the component's number */
    struct table lattice_routes;   /* from a component's number and an example of like points, to a position plus one */
    VECTOR(struct port_routes *) examples;
};

static bool draft_for(struct building *building, const struct atomic *atomic) {
    return draft_routes(building->routes, building->population, atomic, &building->flattener, &building->draft);
}

static struct port_routes *keep_draft(struct building *building) {
    const bytes *draft = &building->draft;
    struct port_routes *kept = memcpy(pool_take(&building->routes->memory, draft->count), draft->items, draft->count);
    building->routes->has_neighbours |= kept->neighbours > 0;
    return kept;
}

static bool have_same_receivers(const struct port_routes *port, uint32_t sender, const struct port_routes *other,
                                uint32_t other_sender) {
    if (!port->are_alike || !other->are_alike || port->singles != other->singles)
        return false;
    for (const struct route *a = routes_of_port(port), *b = routes_of_port(other), *end = a + port->singles; a < end;
         a++, b++)
        if (sender + a->place != other_sender + b->place || a->port != b->port || a->slot != b->slot)
            return false;
    return true;
}

static void find_audiences(bytes *draft, const struct atomic *atomic, const struct newest *before) {
    for (uint32_t number = 0; before->routes && number < atomic->behaviour->interface->outputs.count; number++) {
        struct port_routes *port = (struct port_routes *)draft->items + number;
        if (port->singles > FEW_RECEIVERS &&
            have_same_receivers(port, atomic->place, &before->routes[number], before->last_place))
            ((struct route *)(port + port->offset))->audience =
                routes_audience(&before->routes[number], before->last_place);
    }
}

/* These three start at `atomic`, where the cursor must be. They return the first atomic that they have not dealt with,
 * or NULL after the last or a problem. */
static struct atomic *route_alone(struct building *building, struct atomic *atomic, struct newest *alike) {
    const bytes *draft = &building->draft;
    if (!draft_for(building, atomic))
        return NULL;
    if (draft->count > 0 && (alike->size != draft->count || memcmp(alike->routes, draft->items, draft->count) != 0)) {
        fill_in_addresses(alike, building->population);
        if (atomic->is_parallel)
            find_audiences(&building->draft, atomic, alike);
        *alike = (struct newest){keep_draft(building), draft->count, .only_sender = atomic};
    } else {
        alike->only_sender = NULL;
    }
    atomic->routes = alike->routes;
    alike->last_place = atomic->place;
    return population_after(building->population, atomic);
}

static bool is_own(void *population, uint32_t place) {
    return population_find(population, place) != NULL;
}

/* For a draft whose routes are all wires of this lattice. */
static void mark_latches(struct building *building, const struct atomic *atomic, const struct lattice *lattice) {
    if (!lattice->latches || lattice->delay != 0 || lattice->latch_size > LONGEST_INLINE_DATA ||
        atomic->behaviour->type->state_size > UINT16_MAX)
        return;
    for (uint32_t number = 0; number < atomic->behaviour->interface->outputs.count; number++) {
        struct port_routes *port = (struct port_routes *)building->draft.items + number;
        struct route *route = (struct route *)(port + port->offset);
        for (const struct route *end = route + port->singles; route < end; route++) {
            route->latch = (uint16_t)lattice->latches[route->slot];
            port->latch_size = (uint8_t)lattice->latch_size;
        }
    }
    struct routes *routes = building->routes;
    const bool differs = routes->has_latches && routes->latch_size != lattice->latch_size;
    routes->latch_size = differs ? 0 : (uint32_t)lattice->latch_size;
    routes->has_latches = true;
}

/* Up to `end_place`, the atomics are like points of a lattice and have no other couplings. Only the first point of each
 * likeness is flattened. */
static struct atomic *route_like_points(struct building *building, struct atomic *atomic, const struct lattice *lattice,
                                        struct table_key likeness, uint32_t end_place) {
    struct routes *routes = building->routes;
    const struct population *population = building->population;
    if (!table_get(&building->lattice_routes, likeness)) {
        if (!draft_for(building, atomic))
            return NULL;
        mark_latches(building, atomic, lattice);
        VECTOR_PUSH(building->examples) = keep_draft(building);
        table_put(&building->lattice_routes, likeness, building->examples.count);
    }
    const struct port_routes *shared = building->examples.items[table_get(&building->lattice_routes, likeness) - 1];
    const bool has_other_ranks = population->count < population->model->root->atomics;
    for (; atomic && atomic->place < end_place; atomic = population_after(population, atomic)) {
        atomic->routes = shared;
        routes->paths += lattice->wire_count;
        if (has_other_ranks && lattice->delay < routes->least_remote_delay &&
            !routes_visit_receivers(atomic, is_own, (void *)population))
            routes->least_remote_delay = lattice->delay;
    }
    return atomic;
}

static struct atomic *route_some(struct building *building, struct atomic *atomic, const struct frame *parent) {
    const struct child *child = &parent->child;
    struct component_notes *notes = &building->notes[child->component->number];
    if (!notes->is_seen) {
        notes->lattice = component_lattice(parent->coupled, child->component);
        notes->is_seen = true;
    }
    const uint32_t unusual = notes->lattice
                                 ? couplings_next_beyond_lattice(parent->coupled, child->component, child->element)
                                 : child->element;
    if (unusual == child->element)
        return route_alone(building, atomic, &notes->newest);
    const struct like_points like = lattice_like_points(notes->lattice, child->element);
    return route_like_points(building, atomic, notes->lattice,
                             (struct table_key){child->component->number, like.example},
                             atomic->place + (MIN(like.end, unusual) - child->element));
}

bool routes_build(struct routes *routes, const struct population *population, size_t budget, bytes *problem) {
    const struct model *model = population->model;
    struct building building = {routes, population, flattener_new(model),
                                .notes = allocate_zeroed(model->component_count, sizeof *building.notes)};
    routes->least_delay = routes->least_remote_delay = WD_NEVER;
    for (struct atomic *atomic = population_after(population, NULL); atomic && routes->memory.used <= budget;)
        atomic = route_some(&building, atomic, cursor_seek(&building.flattener.cursor, atomic->place));
    for (size_t i = 0; i < model->component_count; i++)
        fill_in_addresses(&building.notes[i].newest, population);
    const size_t header = sizeof(struct port_routes);
    routes->last_prefetched =
        MIN(header + routes->paths * sizeof(struct route) / MAX(population->count, 1) - 1, MOST_BYTES_TO_PREFETCH);
    const bool built = building.flattener.problem.count == 0 && routes->memory.used <= budget;
    bytes_append_all(problem, &building.flattener.problem);
    flattener_free(&building.flattener);
    bytes_free(&building.draft);
    table_free(&building.lattice_routes);
    free(building.examples.items);
    free(building.notes);
    return built;
}

void routes_free(struct routes *routes) {
    pool_free(&routes->memory);
    free(routes->resolved.items);
}
