/* Each stage wakes the one before it in Select order, in zero time: one chain as long as the line. */
#include "workloads.h"

struct chain {
    int64_t stages, repeats;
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

static wd_time starter_time_advance(wd_context *ctx, const void *starts) {
    const struct chain *chain = wd_parameters(ctx);
    return *(const int64_t *)starts < chain->repeats ? wd_to_ticks(ctx, 1) : WD_NEVER;
}

static void starter_internal(wd_context *ctx, void *starts) {
    ++*(int64_t *)starts;
}

static const wd_atomic starter_type = {
    .name = "Starter",
    .outputs = WD_NAMES("out"),
    .state_size = sizeof(int64_t),
    .time_advance = starter_time_advance,
    .output = stage_output,
    .internal = starter_internal,
};

static wd_coupled *build(wd_builder *builder, const void *parameters) {
    const struct chain *chain = parameters;
    wd_coupled *root = wd_coupled_new(builder, "Chain", NULL, NULL);
    wd_add_atomic_array(root, "stage", chain->stages, &stage_type, chain);
    wd_couple(root, "stage[i].out", "stage[i-1].in");
    if (chain->repeats > 0) {
        wd_add_atomic(root, "starter", &starter_type, chain);
        wd_couple(root, "starter.out", wd_format(builder, "stage[%ld].in", (long)chain->stages - 1));
    }
    return root;
}

const wd_model chain_model = {
    .name = "chain",
    .help = "one zero-time chain through every atomic",
    .parameters = (const wd_field[]){{WD_FIELD(struct chain, stages, WD_INTEGER), "100000", "its length", .min = 2},
                                     {WD_FIELD(struct chain, repeats, WD_INTEGER), "0",
                                      "further chains, one in each unit of time"},
                                     {0}},
    .parameters_size = sizeof(struct chain),
    .build = build,
};
