/* Each stage wakes the one before it in Select order, in zero time: one chain as long as the line. */
#include "workloads.h"

struct chain {
    int64_t stages;
};

static void stage_init(wd_context *ctx, void *due) {
    *(bool *)due = wd_index(ctx) + 1 == ((const struct chain *)wd_parameters(ctx))->stages;
}

static wd_time stage_time_advance(wd_context *ctx, const void *due) {
    return *(const bool *)due ? 0 : WD_NEVER;
}

static void stage_output(wd_context *ctx, const void *due) {
    wd_send(ctx, 0, NULL, 0);
}

static void stage_internal(wd_context *ctx, void *due) {
    *(bool *)due = false;
}

static void stage_external(wd_context *ctx, void *due, const wd_message *input) {
    *(bool *)due = true;
}

static const wd_atomic stage_type = {
    .name = "Stage",
    .inputs = WD_NAMES("in"),
    .outputs = WD_NAMES("out"),
    .state_size = sizeof(bool),
    .init = stage_init,
    .time_advance = stage_time_advance,
    .output = stage_output,
    .internal = stage_internal,
    .external = stage_external,
};

static wd_coupled *build(wd_builder *builder, const void *chain) {
    wd_coupled *root = wd_coupled_new(builder, "Chain", NULL, NULL);
    wd_add_atomic_array(root, "stage", ((const struct chain *)chain)->stages, &stage_type, chain);
    wd_couple(root, "stage[i].out", "stage[i-1].in");
    return root;
}

const wd_model chain_model = {
    .name = "chain",
    .help = "one zero-time chain through every atomic",
    .parameters =
        (const wd_field[]){{WD_FIELD(struct chain, stages, WD_INTEGER), "100000", "its length", .min = 2}, {0}},
    .parameters_size = sizeof(struct chain),
    .build = build,
};
