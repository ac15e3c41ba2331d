/* A cell as a Parallel atomic. `memory` is the atomic's state, as struct layout describes it. */
#include "cells/files.h"
#include "cells/geometry.h"
#include "cells/transport.h"

#include <string.h>

/* For a function that is compiled anew for each common `size` of a state, so that copies and comparisons need no call.
 */
#define FOR_ANY_SIZE static inline __attribute__((always_inline))
#define OUT_OF_LINE __attribute__((noinline))
#define RARELY(condition) __builtin_expect(!!(condition), 0)

static const struct space *space_of(const wd_context *ctx) {
    return wd_parameters(ctx);
}

static bool has_transport_delay(const struct space *space) {
    return space->grid.delay_kind == WD_TRANSPORT;
}

/* A bool or a wd_array. */
static void *waiting_in(const struct space *space, const void *memory) {
    return (char *)memory + space->layout.waiting;
}

static OUT_OF_LINE const void *own_config(const wd_context *ctx, const struct space *space) {
    return wd_scenario_group_of(space->grid.scenario, wd_index(ctx))->config;
}

static inline wd_cell cell_with(const struct space *space, const void *memory, const void *parameters) {
    const wd_neighbourhood *around = &space->grid.neighbourhood;
    return (wd_cell){(char *)memory + space->layout.latest,
                     (const char *)memory + space->layout.published,
                     memory,
                     around->weights,
                     around->count,
                     parameters};
}

static inline wd_cell cell_in(const wd_context *ctx, const struct space *space, const void *memory) {
    return cell_with(space, memory, RARELY(space->has_many_configs) ? own_config(ctx, space) : space->grid.parameters);
}

static OUT_OF_LINE wd_time ask_for_delay(wd_context *ctx, const struct space *space, const void *memory) {
    const wd_cell cell = cell_in(ctx, space, memory);
    return space->type.delay(ctx, &cell);
}

static wd_time delay_of(wd_context *ctx, const struct space *space, const void *memory) {
    return space->type.delay ? ask_for_delay(ctx, space, memory) : space->grid.delay;
}

/* ---- Transitions ---- */

/* As most are. Its transitions then call nothing but the rule. */
static bool is_plain(const struct space *space) {
    return !has_transport_delay(space) && !space->has_many_configs && !space->history && !space->type.delay;
}

/* memcmp would stop at the first word that differs, which is a branch. */
FOR_ANY_SIZE bool differ(const char *a, const char *b, size_t size) {
    if (!__builtin_constant_p(size) || size % sizeof(uint64_t) != 0)
        return memcmp(a, b, size) != 0;
    uint64_t difference = 0;
    for (size_t offset = 0; offset < size; offset += sizeof difference) {
        uint64_t words[2];
        memcpy(&words[0], a + offset, sizeof difference);
        memcpy(&words[1], b + offset, sizeof difference);
        difference |= words[0] ^ words[1];
        /* Keeps the loop from loading vectors, which would have to wait for the rule's narrower stores. */
        __asm__("" : "+r"(difference));
    }
    return difference != 0;
}

FOR_ANY_SIZE void publish(wd_context *ctx, const struct space *space, char *memory, size_t size) {
    char *published = memory + space->layout.published;
    if (has_transport_delay(space)) {
        memcpy(published, transport_next(ctx, waiting_in(space, memory)), size);
        transport_drop_next(ctx, waiting_in(space, memory));
    } else {
        memcpy(published, memory + space->layout.latest, size);
    }
    if (RARELY(space->history))
        files_record_change(ctx, space, published);
}

static inline bool is_from_neighbour(const wd_message *message, size_t wire_count, size_t size) {
    return message->port == PORT_NEIGHBOUR && message->index < wire_count && message->size == size;
}

/* Takes the neighbours' messages. Returns whether there are others. */
FOR_ANY_SIZE bool hear(const struct space *space, char *memory, const wd_message *bag, size_t count, size_t size) {
    const size_t *latches = space->layout.latches;
    const size_t wire_count = space->layout.wire_count;
    bool has_others = false;
    for (size_t i = 0; i < count; i++) {
        if (RARELY(!is_from_neighbour(&bag[i], wire_count, size)))
            has_others = true;
        else
            memcpy(memory + latches[bag[i].index], bag[i].data, size);
    }
    return has_others;
}

static OUT_OF_LINE void take_inputs(wd_context *ctx, const wd_cell *cell, const wd_message *bag, size_t count) {
    const struct space *space = space_of(ctx);
    for (const wd_message *message = bag; message < bag + count; message++) {
        if (is_from_neighbour(message, space->layout.wire_count, space->type.state_size))
            continue;
        if (message->port == PORT_NEIGHBOUR)
            wd_fail(ctx, "the port \"neighbour\" is the grid's own; couple other atomics to \"in\"");
        if (!space->type.input)
            wd_fail(ctx, "a message came on the port \"in\", but the cell type has no input function");
        space->type.input(ctx, cell, message);
    }
}

/* Lets the bag and the rule act on the latest state. Returns whether that has changed. `before` is room for a state. */
FOR_ANY_SIZE bool compute(wd_context *ctx, const struct space *space, char *memory, const wd_message *bag, size_t count,
                          char *before, size_t size) {
    const bool has_inputs = hear(space, memory, bag, count, size);
    const wd_cell cell = cell_in(ctx, space, memory);
    memcpy(before, cell.state, size);
    if (RARELY(has_inputs))
        take_inputs(ctx, &cell, bag, count);
    space->type.rule(ctx, &cell);
    return differ(before, cell.state, size);
}

/* Under an inertial delay, the time advance follows only if this cell has just published or changed. */
FOR_ANY_SIZE void schedule(wd_context *ctx, const struct space *space, char *memory, bool has_changed, size_t size) {
    if (!has_transport_delay(space))
        *(bool *)waiting_in(space, memory) = has_changed;
    else if (has_changed)
        transport_add(ctx, waiting_in(space, memory), delay_of(ctx, space, memory), memory + space->layout.latest,
                      size);
}

FOR_ANY_SIZE void external(wd_context *ctx, char *memory, const wd_message *bag, size_t count, char *before,
                           size_t size) {
    const struct space *space = space_of(ctx);
    if (compute(ctx, space, memory, bag, count, before, size))
        schedule(ctx, space, memory, true, size);
    else
        wd_keep_timer(ctx);
}

/* Also the internal transition, which has heard nothing. An empty bag does not show that, as the simulator may have
 * latched the neighbours' messages. */
FOR_ANY_SIZE void confluent(wd_context *ctx, char *memory, const wd_message *bag, size_t count, bool has_heard,
                            char *before, size_t size) {
    const struct space *space = space_of(ctx);
    publish(ctx, space, memory, size);
    const bool computes = has_heard || !space->waits_for_neighbours;
    schedule(ctx, space, memory, computes && compute(ctx, space, memory, bag, count, before, size), size);
}

/* Both of those and the time advance, in a plain space. A passive cell has published its latest state already, so it
 * may as well do so again. Nothing here branches on the state, as a processor could not foresee it. */
FOR_ANY_SIZE bool latched(wd_context *ctx, char *memory, const struct space *space, size_t size) {
    const wd_cell cell = cell_with(space, memory, space->grid.parameters);
    memcpy(memory + space->layout.published, cell.state, size);
    space->type.rule(ctx, &cell);
    const bool has_changed = differ(cell.published, cell.state, size);
    *(bool *)waiting_in(space, cell.neighbours) = has_changed;
    return has_changed;
}

#define DEFINE_TRANSITIONS(name, room, size)                                                                           \
    static void external_##name(wd_context *ctx, void *memory, const wd_message *bag, size_t count) {                  \
        char before[room];                                                                                             \
        external(ctx, memory, bag, count, before, size);                                                               \
    }                                                                                                                  \
    static void confluent_##name(wd_context *ctx, void *memory, const wd_message *bag, size_t count) {                 \
        char before[room];                                                                                             \
        confluent(ctx, memory, bag, count, true, before, size);                                                        \
    }                                                                                                                  \
    static void internal_##name(wd_context *ctx, void *memory) {                                                       \
        char before[room];                                                                                             \
        confluent(ctx, memory, NULL, 0, false, before, size);                                                          \
    }                                                                                                                  \
    static bool latched_##name(wd_context *ctx, void *memory, const void *space) {                                     \
        return latched(ctx, memory, space, size);                                                                      \
    }

DEFINE_TRANSITIONS(1, 1, 1)
DEFINE_TRANSITIONS(4, 4, 4)
DEFINE_TRANSITIONS(8, 8, 8)
DEFINE_TRANSITIONS(16, 16, 16)
DEFINE_TRANSITIONS(24, 24, 24)
DEFINE_TRANSITIONS(32, 32, 32)
DEFINE_TRANSITIONS(any, WD_MAX_CELL_SIZE, space_of(ctx)->type.state_size)

#define FUNCTIONS(name) internal_##name, external_##name, confluent_##name, latched_##name

typedef void bag_function(wd_context *ctx, void *memory, const wd_message *bag, size_t count);

static const struct transitions {
    size_t state_size; /* 0 in the last, which serves any */
    void (*internal)(wd_context *ctx, void *memory);
    bag_function *external, *confluent;
    bool (*latched)(wd_context *ctx, void *memory, const void *space);
} TRANSITIONS[] = {
    {1, FUNCTIONS(1)},   {4, FUNCTIONS(4)},   {8, FUNCTIONS(8)},   {16, FUNCTIONS(16)},
    {24, FUNCTIONS(24)}, {32, FUNCTIONS(32)}, {0, FUNCTIONS(any)},
};

/* ---- The start ---- */

static void fill_in_initial(const struct space *space, uint32_t index, const int64_t *at, void *state) {
    if (space->grid.scenario)
        memcpy(state, wd_scenario_group_of(space->grid.scenario, index)->state, space->type.state_size);
    else if (space->type.initial)
        space->type.initial(&(wd_site){at, index, space->grid.parameters, space->random_key}, state);
}

/* A cell works out its neighbours' initial states by itself, which spares the run a round in which all publish. */
static void init(wd_context *ctx, void *state) {
    const struct space *space = space_of(ctx);
    const struct layout *layout = &space->layout;
    const size_t size = space->type.state_size;
    char *memory = state;
    int64_t at[WD_MAX_GRID_DIMENSIONS];
    int64_t neighbour_at[WD_MAX_GRID_DIMENSIONS];
    grid_coordinates(&space->grid, wd_index(ctx), at);
    bool computes = !space->waits_for_neighbours;
    for (size_t wire = 0; wire < layout->wire_count; wire++) {
        const size_t neighbour = layout->neighbour_of_wire[wire];
        const uint32_t index = grid_neighbour(&space->grid, at, neighbour, neighbour_at);
        if (index == BEYOND_EDGE)
            continue;
        fill_in_initial(space, index, neighbour_at, memory + neighbour * size);
        computes = true;
    }
    const wd_cell cell = cell_in(ctx, space, memory);
    fill_in_initial(space, wd_index(ctx), at, cell.state);
    memcpy(memory + layout->published, cell.state, size);
    files_record_initial(ctx, space, cell.state);
    if (computes)
        space->type.rule(ctx, &cell);
    schedule(ctx, space, memory, differ(cell.published, cell.state, size), size);
}

/* ---- The other functions ---- */

static wd_time inertial_time_advance(wd_context *ctx, const void *memory) {
    const struct space *space = space_of(ctx);
    return *(const bool *)waiting_in(space, memory) ? delay_of(ctx, space, memory) : WD_NEVER;
}

static void inertial_output(wd_context *ctx, const void *memory) {
    const struct space *space = space_of(ctx);
    wd_send(ctx, 0, (const char *)memory + space->layout.latest, space->type.state_size);
}

static wd_time transport_time_advance(wd_context *ctx, const void *memory) {
    return transport_advance(ctx, waiting_in(space_of(ctx), memory));
}

static void transport_output(wd_context *ctx, const void *memory) {
    const struct space *space = space_of(ctx);
    wd_send(ctx, 0, transport_next(ctx, waiting_in(space, memory)), space->type.state_size);
}

static void print_state(wd_context *ctx, const void *memory) {
    const struct space *space = space_of(ctx);
    files_print_state(ctx, space, (const char *)memory + space->layout.latest);
}

static void print_output(wd_context *ctx, const wd_message *output) {
    files_print_state(ctx, space_of(ctx), output->data);
}

static void report(wd_context *ctx, const void *memory) {
    const struct space *space = space_of(ctx);
    const wd_cell cell = cell_in(ctx, space, memory);
    files_record_final(ctx, space, cell.published);
    if (space->type.report)
        space->type.report(ctx, &cell);
}

void cell_define(wd_atomic *atomic, struct space *space) {
    const struct transitions *transitions = TRANSITIONS;
    while (transitions->state_size != 0 && transitions->state_size != space->type.state_size)
        transitions++;
    atomic->init = init;
    atomic->time_advance = has_transport_delay(space) ? transport_time_advance : inertial_time_advance;
    atomic->output = has_transport_delay(space) ? transport_output : inertial_output;
    atomic->internal = transitions->internal;
    atomic->external_bag = transitions->external;
    atomic->confluent = transitions->confluent;
    space->lockstep = (wd_lockstep){space->layout.latest, transitions->latched, space->grid.delay};
    atomic->lockstep = is_plain(space) ? &space->lockstep : NULL;
    atomic->report = report;
    if (space->type.show) {
        atomic->print_state = print_state;
        atomic->print_output = print_output;
    }
}

/* ---- What a cell's functions may ask ---- */

void wd_cell_coordinates(const wd_context *ctx, int64_t *at) {
    grid_coordinates(&space_of(ctx)->grid, wd_index(ctx), at);
}

bool wd_cell_has_neighbour(const wd_context *ctx, size_t neighbour) {
    const wd_grid *grid = &space_of(ctx)->grid;
    int64_t at[WD_MAX_GRID_DIMENSIONS];
    grid_coordinates(grid, wd_index(ctx), at);
    return neighbour < grid->neighbourhood.count && grid_neighbour(grid, at, neighbour, at) != BEYOND_EDGE;
}

/* SplitMix64, at a position that is this cell's and this draw's alone. */
double wd_site_uniform(const wd_site *site, uint32_t draw) {
    uint64_t bits = site->random_key + ((uint64_t)draw << 32 | site->index) * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return (double)(int64_t)((bits ^ bits >> 31) >> 11) * 0x1p-53;
}
