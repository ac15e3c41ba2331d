/* An epidemic on a grid. Each cell has p people, of whom the shares s, i and r are susceptible, infected and recovered.
 * The equations are those of Cadmium v2's Cell-DEVS example. */
#include "sir/scenario.h"

#include <math.h>

struct sir {
    const char *scenario;
    int64_t side, history;
};

/* Equals round(share * 1000) / 1000, mostly without the call. The constant is the double just below 0.5. */
static double to_thousandths(double share) {
    return (signbit(share) ? round(share * 1000) : (double)(int64_t)(share * 1000 + 0x1.fffffffffffffp-2)) / 1000;
}

static void rule(wd_context *ctx, const wd_cell *cell) {
    const struct disease *disease = cell->parameters;
    const struct people *neighbours = cell->neighbours;
    struct people *own = cell->state;
    double contacts = 0;
    for (size_t n = 0; n < cell->count; n++)
        contacts += neighbours[n].i * (double)neighbours[n].p * cell->weights[n];
    const double exposure = disease->vir * contacts / (double)own->p;
    const double infected = own->s * disease->susc * (exposure < 1 ? exposure : 1);
    const double recovered = own->i * disease->rec;
    own->r = to_thousandths(own->r + recovered);
    own->i = to_thousandths(own->i + infected - recovered);
    own->s = 1 - own->i - own->r;
}

static void report(wd_context *ctx, const wd_cell *cell) {
    const struct people *own = cell->published;
    wd_report_sum(ctx, "susceptible", own->s * (double)own->p);
    wd_report_sum(ctx, "infected", own->i * (double)own->p);
    wd_report_sum(ctx, "recovered", own->r * (double)own->p);
}

static void show(const void *state, double *values) {
    const struct people *own = state;
    values[0] = own->s;
    values[1] = own->i;
    values[2] = own->r;
}

static const wd_cell_type cell_type = {"SIR",        sizeof(struct people), scenario_initial,
                                       rule,         .report = report,      .columns = WD_NAMES("s", "i", "r"),
                                       .show = show, .fold = WD_MEAN};

static wd_coupled *build(wd_builder *builder, const void *parameters) {
    const struct sir *sir = parameters;
    wd_grid grid = scenario_grid(builder, sir->scenario, sir->side);
    grid.type = &cell_type;
    grid.delay = wd_parse_time(builder, "1", "a step");
    grid.history_file = sir->history ? "history.csv" : NULL;
    grid.final_file = "cells.csv";
    wd_coupled *root = wd_coupled_new(builder, "Epidemic", NULL, NULL);
    wd_add_grid(builder, root, "cell", &grid);
    return root;
}

const wd_model sir_model = {
    .name = "sir",
    .help = "an epidemic spreads over a grid: a cell space",
    .until = "500",
    .parameters =
        (const wd_field[]){
            {WD_FIELD(struct sir, scenario, WD_TEXT), NULL, "a grid in Cadmium v2's JSON"},
            {WD_FIELD(struct sir, side, WD_INTEGER), NULL, "without a scenario: cells; by default 100", .min = 1},
            {WD_FIELD(struct sir, history, WD_INTEGER), "0", "1 writes history.csv under --out", .max = 1},
            {0}},
    .parameters_size = sizeof(struct sir),
    .build = build,
};
