/* Conway's Life on a torus, as a Classic DEVS modeller writes it: couplings have no delay, and all the cells that
 * change in a generation fire in one instant. */
#include "workloads.h"

struct life {
    int64_t side;
};

struct cell {
    int8_t is_alive, live_neighbours;
    int8_t will_change;
    int8_t has_decided; /* it is due in this instant, so the changes around it are for the next generation */
};

enum { NEIGHBOURS = 8 };

/* A quarter of the cells, by SplitMix64 of the index. A cell must know its neighbours' start without asking them. */
static bool starts_alive(uint64_t index) {
    uint64_t bits = (index + 1) * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return (bits ^ bits >> 31) % 4 == 0;
}

static uint32_t neighbour_of(const struct life *life, uint32_t index, uint32_t which) {
    const uint32_t side = (uint32_t)life->side;
    const uint32_t square = which + (which >= NEIGHBOURS / 2); /* of three by three, without the middle */
    return (index / side + side + square / 3 - 1) % side * side + (index % side + side + square % 3 - 1) % side;
}

static void apply_rule(struct cell *cell) {
    const bool lives = cell->live_neighbours == 3 || (cell->is_alive && cell->live_neighbours == 2);
    cell->will_change = (int8_t)(lives != cell->is_alive);
    cell->has_decided = false;
}

static void cell_init(wd_context *ctx, void *state) {
    struct cell *cell = state;
    cell->is_alive = (int8_t)starts_alive(wd_index(ctx));
    for (uint32_t which = 0; which < NEIGHBOURS; which++)
        if (starts_alive(neighbour_of(wd_parameters(ctx), wd_index(ctx), which)))
            cell->live_neighbours++;
    apply_rule(cell);
}

static wd_time cell_time_advance(wd_context *ctx, const void *cell) {
    return ((const struct cell *)cell)->will_change ? 1 : WD_NEVER;
}

static void cell_output(wd_context *ctx, const void *cell) {
    wd_send(ctx, 0, &(int8_t){((const struct cell *)cell)->is_alive ? -1 : 1}, sizeof(int8_t));
}

static void cell_internal(wd_context *ctx, void *state) {
    struct cell *cell = state;
    cell->is_alive = (int8_t)!cell->is_alive;
    apply_rule(cell);
}

static void cell_external(wd_context *ctx, void *state, const wd_message *input) {
    struct cell *cell = state;
    cell->live_neighbours = (int8_t)(cell->live_neighbours + *(const int8_t *)wd_payload(ctx, input, sizeof(int8_t)));
    if (cell->will_change && wd_elapsed(ctx) == 1)
        cell->has_decided = true;
    if (cell->has_decided)
        wd_keep_timer(ctx);
    else
        apply_rule(cell);
}

static void cell_report(wd_context *ctx, const void *cell) {
    wd_report_count(ctx, "alive", ((const struct cell *)cell)->is_alive);
}

static const wd_atomic cell_type = {
    .name = "Cell",
    .inputs = WD_NAMES("in"),
    .outputs = WD_NAMES("out"),
    .state_size = sizeof(struct cell),
    .init = cell_init,
    .time_advance = cell_time_advance,
    .output = cell_output,
    .internal = cell_internal,
    .external = cell_external,
    .report = cell_report,
};

static bool wire_neighbour(const void *life, uint32_t element, uint32_t which, wd_wire *wire) {
    wire->element = neighbour_of(life, element, which % NEIGHBOURS);
    return which < NEIGHBOURS;
}

static wd_coupled *build(wd_builder *builder, const void *parameters) {
    const struct life *life = parameters;
    wd_coupled *root = wd_coupled_new(builder, "Life", NULL, NULL);
    wd_add_atomic_array(root, "cell", life->side * life->side, &cell_type, life);
    wd_couple_by(root, "cell.out", WD_NAMES("cell.in"), wire_neighbour, life);
    return root;
}

const wd_model life_model = {
    .name = "life",
    .help = "Conway's Life, with a generation in each instant",
    .tick = "1",
    .until = "51",
    .parameters =
        (const wd_field[]){
            {WD_FIELD(struct life, side, WD_INTEGER), "1000", "cells along the torus", .min = 3, .max = 30000}, {0}},
    .parameters_size = sizeof(struct life),
    .build = build,
};
