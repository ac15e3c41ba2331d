/* DEVStone: a deep hierarchy in which everything happens at time 0. */
#include <warpdevs.h>

enum { LI, HI, HO };

struct devstone {
    int64_t width, depth;
    int type;
};

static void become_due(wd_context *ctx, void *due) {
    *(bool *)due = true;
}

static wd_time time_advance(wd_context *ctx, const void *due) {
    return *(const bool *)due ? 0 : WD_NEVER;
}

static void output(wd_context *ctx, const void *due) {
    wd_send(ctx, 0, NULL, 0);
}

static void internal(wd_context *ctx, void *due) {
    *(bool *)due = false;
}

static void external(wd_context *ctx, void *due, const wd_message *input) {
    become_due(ctx, due);
}

static void print_state(wd_context *ctx, const void *due) {
    wd_print(ctx, "%s", *(const bool *)due ? "active" : "passive");
}

static const wd_atomic stone = {
    .name = "Stone",
    .inputs = WD_NAMES("in"),
    .outputs = WD_NAMES("out"),
    .state_size = sizeof(bool),
    .time_advance = time_advance,
    .output = output,
    .internal = internal,
    .external = external,
    .print_state = print_state,
};

static const wd_atomic generator = {
    .name = "Generator",
    .outputs = WD_NAMES("out"),
    .state_size = sizeof(bool),
    .init = become_due,
    .time_advance = time_advance,
    .output = output,
    .internal = internal,
    .print_state = print_state,
};

static wd_coupled *new_level(wd_builder *builder, int type) {
    return type == HO ? wd_coupled_new(builder, "Level", WD_NAMES("in", "in2"), WD_NAMES("out", "out2"))
                      : wd_coupled_new(builder, "Level", WD_NAMES("in"), WD_NAMES("out"));
}

static wd_coupled *wrap_level(wd_builder *builder, const struct devstone *devstone, wd_coupled *below) {
    wd_coupled *level = new_level(builder, devstone->type);
    wd_add_coupled(level, "below", below);
    wd_add_atomic_array(level, "stone", devstone->width - 1, &stone, NULL);
    wd_couple(level, "in", "below.in");
    wd_couple(level, "below.out", "out");
    wd_couple(level, devstone->type == HO ? "in2" : "in", "stone[*].in");
    /* A chain's end must come first in Select, or a stone that is still due would swallow its next input. */
    if (devstone->type != LI)
        wd_couple(level, "stone[i].out", "stone[i-1].in");
    if (devstone->type == HO) {
        wd_couple(level, "in2", "below.in2");
        wd_couple(level, "stone[i].out", "out2");
    }
    return level;
}

static wd_coupled *build(wd_builder *builder, const void *parameters) {
    const struct devstone *devstone = parameters;
    wd_coupled *level = new_level(builder, devstone->type);
    wd_add_atomic(level, "stone", &stone, NULL);
    wd_couple(level, "in", "stone.in");
    wd_couple(level, "stone.out", "out");
    for (int64_t depth = 1; depth < devstone->depth; depth++)
        level = wrap_level(builder, devstone, level);

    wd_coupled *root = wd_coupled_new(builder, "DEVStone", NULL, NULL);
    wd_add_atomic(root, "generator", &generator, NULL);
    wd_add_coupled(root, "top", level);
    wd_couple(root, "generator.out", "top.in");
    if (devstone->type == HO)
        wd_couple(root, "generator.out", "top.in2");
    return root;
}

const wd_model devstone_model = {
    .name = "devstone",
    .help = "one input cascades through a deep hierarchy: the standard DEVS benchmark",
    .parameters =
        (const wd_field[]){
            {WD_FIELD(struct devstone, type, WD_CHOICE), "HI", "how a level's atomics are coupled",
             .choices = WD_NAMES("LI", "HI", "HO")},
            {WD_FIELD(struct devstone, width, WD_INTEGER), "100", "components of each level", .min = 1, .max = 1e9},
            {WD_FIELD(struct devstone, depth, WD_INTEGER), "100", "levels", .min = 1, .max = 99999},
            {0}},
    .parameters_size = sizeof(struct devstone),
    .build = build,
};
