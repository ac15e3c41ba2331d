#include <warpdevs.h>

/* A station serves its jobs one at a time, and passes each on. Its state is their number. */
static void init(wd_context *ctx, void *jobs) {
    *(int *)jobs = 2;
}
static wd_time time_advance(wd_context *ctx, const void *jobs) {
    return *(const int *)jobs > 0 ? wd_to_ticks(ctx, wd_exponential(ctx, 1)) : WD_NEVER;
}
static void output(wd_context *ctx, const void *jobs) {
    wd_send(ctx, 0, NULL, 0);
}
static void internal(wd_context *ctx, void *jobs) {
    --*(int *)jobs;
}
static void external(wd_context *ctx, void *jobs, const wd_message *job) {
    if ((*(int *)jobs)++ > 0)
        wd_keep_timer(ctx);
}
static const wd_atomic station = {"Station",    WD_NAMES("in"), WD_NAMES("out"), sizeof(int), init,
                                  time_advance, output,         internal,        external};

static wd_coupled *build(wd_builder *builder, const void *parameters) {
    wd_coupled *ring = wd_coupled_new(builder, "Ring", NULL, NULL);
    wd_add_atomic_array(ring, "station", 10000, &station, NULL);
    wd_couple(ring, "station[i].out", "station[i+1].in");
    wd_couple(ring, "station[9999].out", "station[0].in");
    return ring;
}

int main(int argc, char **argv) {
    return wd_main(argc, argv, WD_MODELS(&(wd_model){.name = "ring", .until = "1000", .build = build}));
}
