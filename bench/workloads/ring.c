/* A synchronous ring: every cell fires at every tick, and tells the one before it. */
#include "workloads.h"

struct ring {
    int64_t cells;
    wd_time delay;
};

static wd_time cell_time_advance(wd_context *ctx, const void *heard) {
    return 1;
}

static void cell_output(wd_context *ctx, const void *heard) {
    wd_send(ctx, 0, NULL, 0);
}

static void cell_external(wd_context *ctx, void *heard, const wd_message *input) {
    ++*(uint32_t *)heard;
    wd_keep_timer(ctx);
}

static void cell_report(wd_context *ctx, const void *heard) {
    wd_report_count(ctx, "heard", *(const uint32_t *)heard);
}

static const wd_atomic cell_type = {
    .name = "Cell",
    .inputs = WD_NAMES("in"),
    .outputs = WD_NAMES("out"),
    .state_size = sizeof(uint32_t),
    .time_advance = cell_time_advance,
    .output = cell_output,
    .external = cell_external,
    .report = cell_report,
};

static wd_coupled *build(wd_builder *builder, const void *parameters) {
    const struct ring *ring = parameters;
    wd_coupled *root = wd_coupled_new(builder, "Ring", NULL, NULL);
    wd_add_atomic_array(root, "cell", ring->cells, &cell_type, NULL);
    wd_couple_delayed(root, "cell[i].out", "cell[i-1].in", ring->delay);
    wd_couple_delayed(root, "cell[0].out", wd_format(builder, "cell[%ld].in", (long)ring->cells - 1), ring->delay);
    return root;
}

const wd_model ring_model = {
    .name = "ring",
    .help = "A ring of cells that all fire at every tick",
    .tick = "1",
    .until = "6",
    .parameters =
        (const wd_field[]){
            {WD_FIELD(struct ring, cells, WD_INTEGER), "1e6", "cells in the ring", .min = 2, .max = 1e9},
            {WD_FIELD(struct ring, delay, WD_TIME), "0", "from a cell to the next"},
            {0},
        },
    .parameters_size = sizeof(struct ring),
    .build = build,
};
