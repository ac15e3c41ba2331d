/* Conway's Game of Life and its relatives, on a torus. */
#include "life/board.h"

#include <string.h>
#include <warpdevs/cells.h>

struct life {
    int64_t width, height, history;
    const char *rule, *pattern;
    double density;
    struct board board; /* what the parameters come to */
};

static const wd_table live_cells = {"cells.csv",
                                    (const wd_field[]){{"x", 0, WD_INTEGER}, {"y", sizeof(int64_t), WD_INTEGER}, {0}}};

static void initial(const wd_site *site, void *is_alive) {
    const struct life *life = site->parameters;
    *(bool *)is_alive = life->board.pattern ? pattern_is_alive(life->board.pattern, site->at[0], site->at[1])
                                            : wd_site_uniform(site, 0) < life->density;
}

static void rule(wd_context *ctx, const wd_cell *cell) {
    const struct life *life = cell->parameters;
    uint64_t around; /* a byte for each neighbour */
    memcpy(&around, cell->neighbours, sizeof around);
    bool *is_alive = cell->state;
    *is_alive = life_rule_next(&life->board.rule, *is_alive, __builtin_popcountll(around));
}

static void report(wd_context *ctx, const wd_cell *cell) {
    const bool is_alive = *(const bool *)cell->published;
    if (is_alive || wd_index(ctx) == 0)
        wd_report_count(ctx, "alive", is_alive);
    if (!is_alive)
        return;
    int64_t at[2];
    wd_cell_coordinates(ctx, at);
    wd_record(ctx, &live_cells, at);
}

static void show(const void *is_alive, double *values) {
    values[0] = *(const bool *)is_alive;
}

static const wd_cell_type cell_type = {"Life",           sizeof(bool),
                                       initial,          rule,
                                       .report = report, .columns = WD_NAMES("alive"),
                                       .show = show,     .tables = WD_TABLES(&live_cells)};

static wd_coupled *build(wd_builder *builder, const void *parameters) {
    struct life *life = memcpy(wd_alloc(builder, 1, sizeof *life), parameters, sizeof *life);
    life->board = board_load(builder, life->width, life->height, life->rule, life->pattern);
    wd_coupled *root = wd_coupled_new(builder, "Torus", NULL, NULL);
    wd_add_grid(builder, root, "cell",
                &(wd_grid){&cell_type, life, wd_parse_time(builder, "1", "a generation"), .dimensions = 2,
                           .size = (int64_t[]){life->board.width, life->board.height}, .wrapped = true,
                           .history_file = life->history ? "history.csv" : NULL});
    return root;
}

const wd_model life_model = {
    .name = "life",
    .help = "the Game of Life on a torus: a cell space",
    .until = "100",
    .parameters =
        (const wd_field[]){
            {WD_FIELD(struct life, width, WD_INTEGER), NULL, "cells; by default the file's torus, or 100", .min = 1},
            {WD_FIELD(struct life, height, WD_INTEGER), NULL, "likewise", .min = 1},
            {WD_FIELD(struct life, rule, WD_TEXT), NULL, "by default the file's, or B3/S23"},
            {WD_FIELD(struct life, pattern, WD_TEXT), NULL, "an RLE or plaintext file, with its top left at 0,0"},
            {WD_FIELD(struct life, density, WD_REAL), "0.25", "without a pattern: the share alive at first", .max = 1},
            {WD_FIELD(struct life, history, WD_INTEGER), "0", "1 writes history.csv under --out", .max = 1},
            {0}},
    .parameters_size = sizeof(struct life),
    .build = build,
};
