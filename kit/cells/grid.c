/* Turns the description of a grid into an array of atomics and a lattice. */
#include "cells/files.h"
#include "cells/geometry.h"

#include <stdalign.h>
#include <stdlib.h>

static void check_behaviour(wd_builder *builder, const char *origin, const wd_grid *grid) {
    const wd_cell_type *type = grid->type;
    if (!type || !type->rule)
        wd_refuse(builder, "%s: it needs a cell type with a rule", origin);
    if (type->state_size < 1 || type->state_size > WD_MAX_CELL_SIZE)
        wd_refuse(builder, "%s: a cell's state_size must be from 1 to %d", origin, WD_MAX_CELL_SIZE);
    if (grid->delay < 0 || grid->delay == WD_NEVER)
        wd_refuse(builder, "%s: its delay is negative or infinite", origin);
    if ((unsigned)grid->delay_kind > WD_TRANSPORT)
        wd_refuse(builder, "%s: its delay_kind is neither WD_INERTIAL nor WD_TRANSPORT", origin);
}

struct wire {
    double displacement; /* from the sender's index to the receiver's, away from the edges */
    uint32_t neighbour;  /* which of the receiver's the sender is */
};

static int compare_wires(const void *left, const void *right) {
    const struct wire *a = left;
    const struct wire *b = right;
    if (a->displacement != b->displacement)
        return a->displacement < b->displacement ? -1 : 1;
    return (a->neighbour > b->neighbour) - (a->neighbour < b->neighbour);
}

static struct wire wire_from(const wd_grid *grid, uint32_t neighbour) {
    const int64_t *offset = grid->neighbourhood.offsets + neighbour * grid->dimensions;
    struct wire wire = {0, neighbour};
    for (size_t d = grid->dimensions; d-- > 0;)
        wire.displacement = wire.displacement * (double)grid->size[d] - (double)offset[d];
    return wire;
}

/* The number of the neighbour that is the cell itself; or if none is, the number of neighbours. */
static size_t find_self(const wd_grid *grid) {
    const wd_neighbourhood *around = &grid->neighbourhood;
    size_t self = 0;
    while (self < around->count && !offset_is_zero(around->offsets + self * grid->dimensions, grid->dimensions))
        self++;
    return self;
}

/* A cell needs no wire to itself. The others are in the order of their receivers, which the kernel sends to fastest. */
static wd_lattice lay_wires(wd_builder *builder, struct space *space, size_t self) {
    const wd_grid *grid = &space->grid;
    struct wire *wires = wd_scratch(builder, NULL, grid->neighbourhood.count, sizeof *wires);
    size_t count = 0;
    for (uint32_t neighbour = 0; neighbour < grid->neighbourhood.count; neighbour++)
        if (neighbour != self)
            wires[count++] = wire_from(grid, neighbour);
    qsort(wires, count, sizeof *wires, compare_wires);
    int64_t *offsets = wd_scratch(builder, NULL, count * grid->dimensions, sizeof *offsets);
    uint32_t *neighbours = wd_alloc(builder, count, sizeof *neighbours);
    size_t *latches = wd_alloc(builder, count, sizeof *latches);
    for (size_t i = 0; i < count; i++) {
        neighbours[i] = wires[i].neighbour;
        latches[i] = neighbours[i] * space->type.state_size;
        for (size_t d = 0; d < grid->dimensions; d++)
            offsets[i * grid->dimensions + d] = -grid->neighbourhood.offsets[neighbours[i] * grid->dimensions + d];
    }
    space->layout.neighbour_of_wire = neighbours;
    space->layout.latches = latches;
    space->layout.wire_count = count;
    return (wd_lattice){grid->dimensions,
                        grid->size,
                        grid->wrapped,
                        count,
                        offsets,
                        .latches = latches,
                        .latch_size = space->type.state_size};
}

static void lay_out(struct space *space, size_t self) {
    const size_t count = space->grid.neighbourhood.count;
    struct layout *layout = &space->layout;
    layout->published = self * space->type.state_size;
    layout->latest = (count + (self == count)) * space->type.state_size;
    layout->waiting = layout->latest + space->type.state_size;
    layout->size = layout->waiting + sizeof(bool);
    if (space->grid.delay_kind == WD_TRANSPORT) {
        layout->waiting += -layout->waiting % alignof(wd_array);
        layout->size = layout->waiting + sizeof(wd_array);
    }
}

static bool has_many_configs(const wd_scenario *scenario) {
    for (size_t i = 1; scenario && i < scenario->group_count; i++)
        if (scenario->groups[i].config != scenario->groups[0].config)
            return true;
    return false;
}

static uint64_t random_key(const wd_builder *builder, const char *name) {
    uint64_t key = 0;
    for (; *name; name++)
        key = wd_build_random(builder, key, (unsigned char)*name);
    return key;
}

void wd_add_grid(wd_builder *builder, wd_coupled *parent, const char *name, const wd_grid *grid) {
    static const char *const inputs[] = {[PORT_NEIGHBOUR] = "neighbour[]", [PORT_IN] = "in", NULL};
    static const char *const outputs[] = {"out", NULL};
    const char *origin = wd_format(builder, "grid \"%s\"", name);
    check_behaviour(builder, origin, grid);
    struct space *space = wd_alloc(builder, 1, sizeof *space);
    *space = (struct space){*grid->type, grid_settle(builder, origin, grid), .random_key = random_key(builder, name)};
    const int64_t cells = grid_cell_count(&space->grid);
    const size_t self = find_self(&space->grid);
    space->last_index = (uint32_t)cells - 1;
    space->waits_for_neighbours = grid->scenario && self == space->grid.neighbourhood.count;
    space->has_many_configs = has_many_configs(grid->scenario);
    lay_out(space, self);
    const wd_lattice lattice = lay_wires(builder, space, self);

    wd_atomic *atomic = wd_alloc(builder, 1, sizeof *atomic);
    *atomic = (wd_atomic){.name = grid->type->name ? grid->type->name : "Cell",
                          .inputs = inputs,
                          .outputs = outputs,
                          .state_size = space->layout.size,
                          .tables = files_declare(builder, origin, space),
                          .version = grid->type->version,
                          .parallel = true};
    cell_define(atomic, space);
    files_define_observables(builder, atomic, space);
    wd_add_atomic_array(parent, name, cells, atomic, space);
    wd_couple_lattice(parent, wd_format(builder, "%s.out", name), wd_format(builder, "%s.neighbour", name), &lattice);
}
