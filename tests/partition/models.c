#include "partition/models.h"

#include <sched.h>
#include <stdio.h>

enum { DIRECTIONS = 4, NAME_SIZE = 48 };
enum { SHUFFLED, ROWS };
enum { TOKEN, NEWS };
enum { ARRAY, COMPONENTS };

struct cells {
    int64_t tokens, directions;
    int64_t heavy, work, light_work; /* the first `heavy` cells do `work` rounds for each token */
    int hints, sends;
};

struct cell {
    int64_t visits, tokens;
};

static int64_t work_of(const struct cells *cells, uint32_t index) {
    return index < cells->heavy ? cells->work : cells->light_work;
}

static void cell_init(wd_context *ctx, void *cell) {
    ((struct cell *)cell)->tokens = ((const struct cells *)wd_parameters(ctx))->tokens;
}

/* Each token stays for an exponential time, so the first to leave can be drawn afresh at any moment. */
static wd_time cell_time_advance(wd_context *ctx, const void *state) {
    const struct cell *cell = state;
    return cell->tokens > 0 ? wd_to_ticks(ctx, wd_exponential(ctx, 1 / (double)cell->tokens)) : WD_NEVER;
}

static void cell_output(wd_context *ctx, const void *cell) {
    const struct cells *cells = wd_parameters(ctx);
    if (cells->sends == TOKEN)
        wd_send(ctx, (uint32_t)wd_random_below(ctx, (uint64_t)cells->directions), NULL, 0);
    for (uint32_t direction = 0; cells->sends == NEWS && direction < cells->directions; direction++)
        wd_send(ctx, direction, NULL, 0);
}

static void cell_internal(wd_context *ctx, void *cell) {
    ((struct cell *)cell)->tokens -= ((const struct cells *)wd_parameters(ctx))->sends == TOKEN;
}

static void cell_external(wd_context *ctx, void *state, const wd_message *token) {
    struct cell *cell = state;
    const uint64_t rounds = (uint64_t)work_of(wd_parameters(ctx), wd_index(ctx));
    for (uint64_t round = 0, noise = 1; round < rounds; round++) {
        noise *= noise + round;
        __asm__ volatile("" : "+r"(noise)); /* or the compiler drops the loop */
    }
    cell->visits++;
    if (((const struct cells *)wd_parameters(ctx))->sends == TOKEN)
        cell->tokens++;
    else
        wd_keep_timer(ctx);
}

static void cell_report(wd_context *ctx, const void *cell) {
    wd_report_count(ctx, "visits", ((const struct cell *)cell)->visits);
}

static double cell_load(const void *cells, uint32_t index) {
    return (double)work_of(cells, index);
}

static const wd_atomic plain_cell = {
    .name = "Cell",
    .inputs = WD_NAMES("in"),
    .outputs = WD_NAMES("east", "west", "north", "south"),
    .state_size = sizeof(struct cell),
    .init = cell_init,
    .time_advance = cell_time_advance,
    .output = cell_output,
    .internal = cell_internal,
    .external = cell_external,
    .report = cell_report,
};

static const wd_atomic *cell_type(wd_builder *builder, const struct cells *cells) {
    wd_atomic *type = wd_alloc(builder, 1, sizeof *type);
    *type = plain_cell;
    type->load = cells->hints ? cell_load : NULL;
    return type;
}

struct torus {
    int64_t side, tokens, heavy, work, light_work;
    wd_time delay;
    int order, form, hints, sends;
};

struct layout {
    const struct torus *torus;
    uint32_t *position_of, *cell_at;
};

struct heading {
    const struct layout *layout;
    uint32_t direction;
};

static uint32_t neighbour(const struct layout *layout, uint32_t cell, uint32_t direction) {
    const uint32_t side = (uint32_t)layout->torus->side;
    const uint32_t step = direction % 2 == 0 ? 1 : side - 1;
    const uint32_t x = layout->position_of[cell] % side;
    const uint32_t y = layout->position_of[cell] / side;
    return layout->cell_at[direction < 2 ? y * side + (x + step) % side : (y + step) % side * side + x];
}

static bool wire_to_neighbour(const void *data, uint32_t element, uint32_t number, wd_wire *wire) {
    const struct heading *heading = data;
    if (number > 0)
        return false;
    wire->element = neighbour(heading->layout, element, heading->direction);
    wire->delay = heading->layout->torus->delay;
    return true;
}

static const struct layout *lay_out(wd_builder *builder, const struct torus *torus, uint32_t count) {
    struct layout *layout = wd_alloc(builder, 1, sizeof *layout);
    *layout =
        (struct layout){torus, wd_alloc(builder, count, sizeof(uint32_t)), wd_alloc(builder, count, sizeof(uint32_t))};
    for (uint32_t cell = 0; cell < count; cell++) {
        const uint32_t other = torus->order == ROWS ? cell : (uint32_t)(wd_build_random(builder, 0, cell) % (cell + 1));
        layout->position_of[cell] = layout->position_of[other];
        layout->position_of[other] = cell;
    }
    for (uint32_t cell = 0; cell < count; cell++)
        layout->cell_at[layout->position_of[cell]] = cell;
    return layout;
}

static void add_one_by_one(wd_coupled *root, const struct layout *layout, uint32_t count, const wd_atomic *type,
                           const struct cells *cells) {
    char from[NAME_SIZE];
    char to[NAME_SIZE];
    for (uint32_t cell = 0; cell < count; cell++) {
        (void)snprintf(from, sizeof from, "cell%u", cell);
        wd_add_atomic(root, from, type, cells);
    }
    for (uint32_t link = 0; link < count * DIRECTIONS; link++) {
        (void)snprintf(from, sizeof from, "cell%u.%s", link / DIRECTIONS, type->outputs[link % DIRECTIONS]);
        (void)snprintf(to, sizeof to, "cell%u.in", neighbour(layout, link / DIRECTIONS, link % DIRECTIONS));
        wd_couple_delayed(root, from, to, layout->torus->delay);
    }
}

static wd_coupled *build_torus(wd_builder *builder, const void *parameters) {
    const struct torus *torus = parameters;
    const uint32_t count = (uint32_t)(torus->side * torus->side);
    const struct layout *layout = lay_out(builder, torus, count);
    struct cells *cells = wd_alloc(builder, 1, sizeof *cells);
    *cells = (struct cells){torus->tokens,     DIRECTIONS,   torus->heavy, torus->work,
                            torus->light_work, torus->hints, torus->sends};
    const wd_atomic *type = cell_type(builder, cells);
    wd_coupled *root = wd_coupled_new(builder, "Torus", NULL, NULL);
    if (torus->form == COMPONENTS) {
        add_one_by_one(root, layout, count, type, cells);
        return root;
    }
    wd_add_atomic_array(root, "cell", count, type, cells);
    for (uint32_t direction = 0; direction < DIRECTIONS; direction++) {
        struct heading *heading = wd_alloc(builder, 1, sizeof *heading);
        *heading = (struct heading){layout, direction};
        wd_couple_by(root, wd_format(builder, "cell.%s", type->outputs[direction]), WD_NAMES("cell.in"),
                     wire_to_neighbour, heading);
    }
    return root;
}

const wd_model torus_model = {
    .name = "torus",
    .help = "tokens wander over a torus",
    .until = "10",
    .parameters =
        (const wd_field[]){
            {WD_FIELD(struct torus, side, WD_INTEGER), "1000", "cells in each direction", .min = 1, .max = 30000},
            {WD_FIELD(struct torus, order, WD_CHOICE), "shuffled", "of the cells",
             .choices = WD_NAMES("shuffled", "rows")},
            {WD_FIELD(struct torus, form, WD_CHOICE), "array", "how the cells are added",
             .choices = WD_NAMES("array", "components")},
            {WD_FIELD(struct torus, sends, WD_CHOICE), "token",
             "a token to one neighbour, or news to all, as in a spin lattice", .choices = WD_NAMES("token", "news")},
            {WD_FIELD(struct torus, delay, WD_TIME), "0", "of each coupling"},
            {WD_FIELD(struct torus, tokens, WD_INTEGER), "1", "that each cell starts with"},
            {WD_FIELD(struct torus, heavy, WD_INTEGER), "0", "how many of the array's first cells are heavy"},
            {WD_FIELD(struct torus, work, WD_INTEGER), "0", "rounds of arithmetic for a token in those", .min = -1},
            {WD_FIELD(struct torus, light_work, WD_INTEGER), "0", "and in the others"},
            {WD_FIELD(struct torus, hints, WD_CHOICE), "no", "whether cells declare their work",
             .choices = WD_NAMES("no", "yes")},
            {0}},
    .parameters_size = sizeof(struct torus),
    .build = build_torus,
};

struct ring {
    int64_t rows, length, lead;
    wd_time inner_delay, outer_delay;
    double outer_traffic;
    int select;
};

static uint32_t select_last(const void *data, const uint32_t *imminent, size_t count) {
    return imminent[count - 1];
}

static wd_coupled *new_row(wd_builder *builder, const struct ring *ring, int64_t length) {
    static const struct cells cells = {.tokens = 1, .directions = 1};
    wd_coupled *row = wd_coupled_new(builder, "Row", WD_NAMES("in"), WD_NAMES("out"));
    wd_add_atomic_array(row, "cell", length, &plain_cell, &cells);
    wd_couple(row, "in", "cell[0].in");
    wd_couple_delayed(row, "cell[i].east", "cell[i+1].in", ring->inner_delay);
    wd_couple(row, wd_format(builder, "cell[%lld].east", (long long)length - 1), "out");
    if (ring->select)
        wd_select_function(row, select_last, NULL);
    return row;
}

static void join_rows(wd_coupled *root, const struct ring *ring, const char *from, const char *to) {
    wd_couple_delayed(root, from, to, ring->outer_delay);
    wd_hint_traffic(root, ring->outer_traffic);
}

static wd_coupled *build_ring(wd_builder *builder, const void *parameters) {
    const struct ring *ring = parameters;
    wd_coupled *root = wd_coupled_new(builder, "Ring", NULL, NULL);
    wd_add_coupled(root, "lead #1", new_row(builder, ring, ring->lead));
    wd_add_coupled_array(root, "row", ring->rows, new_row(builder, ring, ring->length));
    join_rows(root, ring, "lead #1.out", "row[0].in");
    join_rows(root, ring, "row[i].out", "row[i+1].in");
    join_rows(root, ring, wd_format(builder, "row[%lld].out", (long long)ring->rows - 1), "lead #1.in");
    return root;
}

const wd_model ring_model = {
    .name = "ring",
    .help = "tokens go round a ring of rows",
    .until = "10",
    .parameters =
        (const wd_field[]){{WD_FIELD(struct ring, rows, WD_INTEGER), "8", "after the leading one", .min = 1},
                           {WD_FIELD(struct ring, length, WD_INTEGER), "10", "cells in each", .min = 1},
                           {WD_FIELD(struct ring, lead, WD_INTEGER), "4", "cells in the leading row", .min = 1},
                           {WD_FIELD(struct ring, inner_delay, WD_TIME), "0", "within a row"},
                           {WD_FIELD(struct ring, outer_delay, WD_TIME), "0", "between rows"},
                           {WD_FIELD(struct ring, outer_traffic, WD_REAL), "1", "the hint between rows", .min = -1},
                           {WD_FIELD(struct ring, select, WD_CHOICE), "no", "whether rows have a Select function",
                            .choices = WD_NAMES("no", "yes")},
                           {0}},
    .parameters_size = sizeof(struct ring),
    .build = build_ring,
};

static void report_affinity(wd_context *ctx, const void *state) {
    cpu_set_t cpus;
    wd_require(ctx, sched_getaffinity(0, sizeof cpus, &cpus) == 0);
    wd_report_count(ctx, "cpus", CPU_COUNT(&cpus));
}

static wd_coupled *build_affinity(wd_builder *builder, const void *parameters) {
    static const wd_atomic probe = {.name = "Probe", .report = report_affinity};
    wd_coupled *root = wd_coupled_new(builder, "Affinity", NULL, NULL);
    wd_add_atomic_array(root, "probe", 2, &probe, NULL);
    return root;
}

const wd_model affinity_model = {
    .name = "affinity",
    .help = "adds up how many CPUs each of two atomics may run on",
    .build = build_affinity,
};
