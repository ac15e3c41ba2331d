/* Cell spaces: grids of atomics that follow one local rule. See docs/cells.md. */
#ifndef WARPDEVS_CELLS_H
#define WARPDEVS_CELLS_H

#include <warpdevs/lattice.h>
#include <warpdevs/scenario.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

#define WD_MAX_CELL_SIZE 4096
#define WD_MAX_CELL_COLUMNS 32
#define WD_MAX_NEIGHBOURS 65536

/* What a cell's functions see. A cell publishes each new state after a delay, and only then do others see it. */
typedef struct {
    void *state;            /* the latest that it has computed; only `rule` and `input` may change it */
    const void *published;  /* the last that it has published */
    const void *neighbours; /* the last that each of them has published: an array of `count` states */
    const double *weights;  /* one for each neighbour */
    size_t count;
    const void *parameters; /* the grid's; or with a scenario, the "config" of this cell */
} wd_cell;

/* A cell before the run. */
typedef struct {
    const int64_t *at; /* its coordinates */
    uint32_t index;    /* in the array of cells */
    const void *parameters;
    uint64_t random_key;
} wd_site;

/* A state holds no pointers, containers or padding: it is copied and compared as bytes. Only `rule` is required. */
typedef struct {
    const char *name;
    size_t state_size;

    /* Fills the zeroed state. It is called several times for each cell, and must always give the same. */
    void (*initial)(const wd_site *site, void *state);
    /* Changes `cell->state` or leaves it. Runs at the start, and whenever the cell publishes or gets an input. */
    void (*rule)(wd_context *ctx, const wd_cell *cell);
    /* How long a changed state waits to be published, in place of the grid's delay. */
    wd_time (*delay)(wd_context *ctx, const wd_cell *cell);
    /* For each message on the port "in", before the rule. */
    void (*input)(wd_context *ctx, const wd_cell *cell, const wd_message *message);
    void (*report)(wd_context *ctx, const wd_cell *cell); /* once, after the run */

    /* A state as numbers, for traces, samples and the grid's files: their names, and a function that gives one for
     * each. */
    const char *const *columns;
    void (*show)(const void *state, double *values);

    const wd_table *const *tables; /* those it passes to wd_record */
    uint32_t version; /* raise it when the state or the rule changes, so that older checkpoints are refused */
    wd_fold fold;     /* how --sample joins the cells' columns; the default is their sum */
} wd_cell_type;

typedef enum {
    WD_MOORE,       /* the other cells within `range` along every axis */
    WD_VON_NEUMANN, /* the other cells within `range` steps */
    WD_LISTED,
} wd_neighbourhood_kind;

/* The first two kinds are in the order of the cells' indices: x varies fastest. */
typedef struct {
    wd_neighbourhood_kind kind;
    int64_t range;          /* 0 stands for 1 */
    size_t count;           /* of listed neighbours, or of weights */
    const int64_t *offsets; /* from a cell to each listed neighbour, one for each dimension; all zeros is the cell */
    const double *weights;  /* NULL makes each 1 */
} wd_neighbourhood;

/* What a new state does to those that still wait. */
typedef enum {
    WD_INERTIAL,  /* it replaces them */
    WD_TRANSPORT, /* it replaces only one that is due at the same time */
} wd_delay_kind;

typedef struct {
    const wd_cell_type *type;
    const void *parameters;
    wd_time delay;

    /* Either a scenario, which also gives the parameters and the initial states, or the members that follow it. */
    const wd_scenario *scenario;
    size_t dimensions;
    const int64_t *size;   /* one for each dimension */
    const int64_t *origin; /* the first cell's coordinates; NULL for zeros */
    bool wrapped;          /* or else a neighbour beyond the edge has a state of zeros */
    wd_neighbourhood neighbourhood;
    wd_delay_kind delay_kind;

    /* The names of CSV files under --out, or NULL. */
    const char *history_file; /* the initial states, and all that are published */
    const char *final_file;   /* every cell's published state at the end */
} wd_grid;

/* Adds an array of Parallel atomics, coupled to their neighbours. Each publishes on the port "out", and has the input
 * "in" for other atomics. The type, the parameters and the scenario must last for the run; the rest is copied. */
void wd_add_grid(wd_builder *builder, wd_coupled *parent, const char *name, const wd_grid *grid);

/* In a cell's functions. */

/* Gives one for each dimension. */
void wd_cell_coordinates(const wd_context *ctx, int64_t *at);
/* False if the neighbour with this number would lie beyond the edge. */
bool wd_cell_has_neighbour(const wd_context *ctx, size_t neighbour);

/* In `initial`: a random number from 0 to just below 1. It depends only on --seed, the grid's name, the cell and
 * `draw`. */
double wd_site_uniform(const wd_site *site, uint32_t draw);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
