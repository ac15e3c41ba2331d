/* A ring of stations, each of which passes jobs on after a random time, built as a tree of coupled models. */
#include "workloads.h"

struct nested {
    int64_t width, depth;
};

static void station_init(wd_context *ctx, void *jobs) {
    *(int64_t *)jobs = 2;
}

static wd_time station_time_advance(wd_context *ctx, const void *jobs) {
    return *(const int64_t *)jobs > 0 ? wd_to_ticks(ctx, wd_exponential(ctx, 1)) : WD_NEVER;
}

static void station_output(wd_context *ctx, const void *jobs) {
    wd_send(ctx, 0, NULL, 0);
}

static void station_internal(wd_context *ctx, void *jobs) {
    --*(int64_t *)jobs;
}

static void station_external(wd_context *ctx, void *jobs, const wd_message *job) {
    if ((*(int64_t *)jobs)++ > 0)
        wd_keep_timer(ctx);
}

static const wd_atomic station_type = {
    .name = "Station",
    .inputs = WD_NAMES("in"),
    .outputs = WD_NAMES("out"),
    .state_size = sizeof(int64_t),
    .init = station_init,
    .time_advance = station_time_advance,
    .output = station_output,
    .internal = station_internal,
    .external = station_external,
};

static wd_coupled *build(wd_builder *builder, const void *parameters) {
    const struct nested *nested = parameters;
    const char *last = wd_format(builder, "part[%lld].out", (long long)nested->width - 1);
    wd_coupled *below = NULL;
    for (int64_t level = 1; level <= nested->depth; level++) {
        wd_coupled *line = wd_coupled_new(builder, "Line", WD_NAMES("in"), WD_NAMES("out"));
        if (below)
            wd_add_coupled_array(line, "part", nested->width, below);
        else
            wd_add_atomic_array(line, "part", nested->width, &station_type, NULL);
        wd_couple(line, "in", "part[0].in");
        wd_couple(line, "part[i].out", "part[i+1].in");
        wd_couple(line, last, level == nested->depth ? "part[0].in" : "out");
        below = line;
    }
    return below;
}

const wd_model nested_model = {
    .name = "nested",
    .help = "a ring of stations in a deep hierarchy",
    .until = "1000",
    .parameters = (const wd_field[]){{WD_FIELD(struct nested, width, WD_INTEGER), "4", "children of each", .min = 2},
                                     {WD_FIELD(struct nested, depth, WD_INTEGER), "6", "levels", .min = 1, .max = 30},
                                     {0}},
    .parameters_size = sizeof(struct nested),
    .build = build,
};
