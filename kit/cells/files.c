#include "cells/files.h"

#include "cells/geometry.h"

struct row {
    wd_time time;
    int64_t at[WD_MAX_GRID_DIMENSIONS];
    double values[WD_MAX_CELL_COLUMNS];
};

static size_t count_columns(const wd_cell_type *type) {
    size_t count = 0;
    while (type->columns && type->columns[count])
        count++;
    return count;
}

static const char *axis_name(wd_builder *builder, size_t dimension) {
    static const char *const first_axes[] = {"x", "y", "z"};
    return dimension < sizeof first_axes / sizeof *first_axes ? first_axes[dimension]
                                                              : wd_format(builder, "x%zu", dimension + 1);
}

/* The time, the coordinates and the type's columns. */
static const wd_field *list_fields(wd_builder *builder, const struct space *space) {
    const size_t columns = count_columns(&space->type);
    wd_field *fields = wd_alloc(builder, 1 + space->grid.dimensions + columns + 1, sizeof *fields);
    wd_field *field = fields;
    *field++ = (wd_field){WD_FIELD(struct row, time, WD_TIME)};
    for (size_t d = 0; d < space->grid.dimensions; d++)
        *field++ = (wd_field){axis_name(builder, d), offsetof(struct row, at) + d * sizeof(int64_t), WD_INTEGER};
    for (size_t i = 0; i < columns; i++)
        *field++ = (wd_field){space->type.columns[i], offsetof(struct row, values) + i * sizeof(double), WD_REAL};
    return fields;
}

static const wd_table *table_new(wd_builder *builder, const char *file, const wd_field *columns) {
    wd_table *table = wd_alloc(builder, 1, sizeof *table);
    *table = (wd_table){wd_format(builder, "%s", file), columns};
    return table;
}

const wd_table *const *files_declare(wd_builder *builder, const char *origin, struct space *space) {
    const wd_cell_type *type = &space->type;
    const wd_grid *grid = &space->grid;
    const size_t columns = count_columns(type);
    if (columns > WD_MAX_CELL_COLUMNS)
        wd_refuse(builder, "%s: its cell type has more than %d columns", origin, WD_MAX_CELL_COLUMNS);
    if ((columns > 0 || type->show || grid->history_file || grid->final_file) && !(columns > 0 && type->show))
        wd_refuse(builder, "%s: to show a state, its cell type needs both columns and show", origin);
    size_t count = 0;
    while (type->tables && type->tables[count])
        count++;
    enum { OWN_TABLES = 2 };
    const wd_table **tables = wd_alloc(builder, count + OWN_TABLES + 1, sizeof(const wd_table *));
    for (size_t i = 0; i < count; i++)
        tables[i] = type->tables[i];
    const wd_field *fields = list_fields(builder, space);
    if (grid->history_file)
        tables[count++] = space->history = table_new(builder, grid->history_file, fields);
    if (grid->final_file)
        tables[count] = space->final_states = table_new(builder, grid->final_file, fields + 1);
    return tables;
}

static void record(wd_context *ctx, const struct space *space, const wd_table *table, const void *state) {
    if (!table)
        return;
    struct row row;
    row.time = wd_timestamp(ctx);
    grid_coordinates(&space->grid, wd_index(ctx), row.at);
    space->type.show(state, row.values);
    wd_record(ctx, table, &row);
}

static bool shows_only_zeros(const wd_cell_type *type, const void *state) {
    double values[WD_MAX_CELL_COLUMNS];
    type->show(state, values);
    for (size_t i = 0; type->columns[i]; i++)
        if (values[i] != 0)
            return false;
    return true;
}

/* A cell with no row counts as zeros. The first and the last always have one, to show the grid's size. */
void files_record_initial(wd_context *ctx, const struct space *space, const void *state) {
    const bool is_corner = wd_index(ctx) == 0 || wd_index(ctx) == space->last_index;
    if (space->history && (is_corner || !shows_only_zeros(&space->type, state)))
        record(ctx, space, space->history, state);
}

void files_record_change(wd_context *ctx, const struct space *space, const void *state) {
    record(ctx, space, space->history, state);
}

void files_record_final(wd_context *ctx, const struct space *space, const void *state) {
    record(ctx, space, space->final_states, state);
}

static void observe(wd_context *ctx, const void *memory, double *values) {
    const struct space *space = wd_parameters(ctx);
    space->type.show((const char *)memory + space->layout.published, values);
}

static void locate(const void *space, uint32_t index, int64_t *at) {
    grid_coordinates(&((const struct space *)space)->grid, index, at);
}

void files_define_observables(wd_builder *builder, wd_atomic *atomic, const struct space *space) {
    const size_t columns = count_columns(&space->type);
    if (columns == 0)
        return;
    wd_observable *observables = wd_alloc(builder, columns + 1, sizeof *observables);
    for (size_t i = 0; i < columns; i++)
        observables[i] = (wd_observable){space->type.columns[i], space->type.fold};
    const char **axes = wd_alloc(builder, space->grid.dimensions + 1, sizeof(const char *));
    for (size_t d = 0; d < space->grid.dimensions; d++)
        axes[d] = axis_name(builder, d);
    atomic->observables = observables;
    atomic->observe = observe;
    atomic->observed_offset = space->layout.published;
    atomic->observed_size = space->type.state_size;
    atomic->axes = axes;
    atomic->locate = locate;
}

void files_print_state(wd_context *ctx, const struct space *space, const void *state) {
    double values[WD_MAX_CELL_COLUMNS];
    space->type.show(state, values);
    for (size_t i = 0; space->type.columns[i]; i++)
        wd_print(ctx, "%s%.15g", i > 0 ? " " : "", values[i]);
}
