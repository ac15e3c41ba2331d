/* A cellular phone network. Calls arise in each cell and take one of its channels. A caller who moves is handed over
 * to a neighbouring cell at once, and is dropped if that has no channel free. The city centre is the busiest part. */
#include "grid.h"
#include "workloads.h"

struct phones {
    int64_t side, channels, reserved;
    double calls, duration, stay;
};

struct call {
    wd_time remaining; /* once it leaves this cell; 0 if it ends here */
    int64_t exit;      /* a direction */
};

struct station {
    wd_heap calls; /* by the time at which they free their channel */
    wd_time next_attempt;
    int64_t attempts, blocked, handed_in, dropped, completed;
};

static void plan_attempt(wd_context *ctx, struct station *station) {
    const struct phones *phones = wd_parameters(ctx);
    const int64_t row = wd_index(ctx) / phones->side;
    const int64_t column = wd_index(ctx) % phones->side;
    const double north = (double)row / (double)phones->side - 0.5;
    const double west = (double)column / (double)phones->side - 0.5;
    const double crowding = 1 + wd_math_exp(-20 * (north * north + west * west));
    station->next_attempt = wd_now(ctx) + wd_to_ticks(ctx, wd_exponential(ctx, 1 / (phones->calls * crowding)));
}

static void connect_call(wd_context *ctx, struct station *station, wd_time duration) {
    const struct phones *phones = wd_parameters(ctx);
    const wd_time stay = wd_to_ticks(ctx, wd_exponential(ctx, phones->stay));
    const wd_time held = stay < duration ? stay : duration;
    const struct call call = {duration - held, (int64_t)wd_random_below(ctx, DIRECTIONS)};
    wd_heap_push(ctx, &station->calls, wd_now(ctx) + held, &call, sizeof call);
}

static bool attempt_is_next(wd_context *ctx, const struct station *station) {
    return station->calls.count == 0 || station->next_attempt < wd_heap_top_priority(ctx, &station->calls);
}

static void station_init(wd_context *ctx, void *station) {
    plan_attempt(ctx, station);
}

static wd_time station_time_advance(wd_context *ctx, const void *state) {
    const struct station *station = state;
    if (attempt_is_next(ctx, station))
        return station->next_attempt - wd_now(ctx);
    return wd_heap_top_priority(ctx, &station->calls) - wd_now(ctx);
}

static void station_output(wd_context *ctx, const void *state) {
    const struct station *station = state;
    if (attempt_is_next(ctx, station))
        return;
    const struct call *call = wd_heap_top(ctx, &station->calls);
    if (call->remaining > 0)
        wd_send_to(ctx, 0, (uint32_t)call->exit, 0, &call->remaining, sizeof call->remaining);
}

static void station_internal(wd_context *ctx, void *state) {
    const struct phones *phones = wd_parameters(ctx);
    struct station *station = state;
    if (!attempt_is_next(ctx, station)) {
        station->completed += ((const struct call *)wd_heap_top(ctx, &station->calls))->remaining == 0;
        wd_heap_pop(ctx, &station->calls);
        return;
    }
    station->attempts++;
    if (station->calls.count < phones->channels - phones->reserved)
        connect_call(ctx, station, wd_to_ticks(ctx, wd_exponential(ctx, phones->duration)));
    else
        station->blocked++;
    plan_attempt(ctx, station);
}

static void station_external(wd_context *ctx, void *state, const wd_message *input) {
    const struct phones *phones = wd_parameters(ctx);
    struct station *station = state;
    station->handed_in++;
    if (station->calls.count < phones->channels)
        connect_call(ctx, station, *(const wd_time *)wd_payload(ctx, input, sizeof(wd_time)));
    else
        station->dropped++;
}

static void station_report(wd_context *ctx, const void *state) {
    const struct station *station = state;
    wd_report_count(ctx, "attempts", station->attempts);
    wd_report_count(ctx, "blocked", station->blocked);
    wd_report_count(ctx, "handovers", station->handed_in);
    wd_report_count(ctx, "dropped", station->dropped);
    wd_report_count(ctx, "completed", station->completed);
    wd_report_count(ctx, "ongoing", station->calls.count);
}

static const wd_atomic station_type = {
    .name = "Station",
    .inputs = WD_NAMES("arriving"),
    .outputs = WD_NAMES("leaving[]"),
    .state_size = sizeof(struct station),
    .init = station_init,
    .time_advance = station_time_advance,
    .output = station_output,
    .internal = station_internal,
    .external = station_external,
    .report = station_report,
};

static wd_coupled *build(wd_builder *builder, const void *parameters) {
    const struct phones *phones = parameters;
    wd_coupled *root = wd_coupled_new(builder, "Phones", NULL, NULL);
    wd_add_atomic_array(root, "cell", phones->side * phones->side, &station_type, phones);
    wd_couple_by(root, "cell.leaving", WD_NAMES("cell.arriving"), grid_wiring, &phones->side);
    return root;
}

const wd_model phones_model = {
    .name = "phones",
    .help = "A cellular phone network with hand-overs",
    .time_unit = "s",
    .until = "2000",
    .parameters =
        (const wd_field[]){
            {WD_FIELD(struct phones, side, WD_INTEGER), "64", "cells along the city", .min = 2, .max = 30000},
            {WD_FIELD(struct phones, channels, WD_INTEGER), "32", "of a cell", .min = 1},
            {WD_FIELD(struct phones, reserved, WD_INTEGER), "2", "channels that only hand-overs may take"},
            {WD_FIELD(struct phones, calls, WD_REAL), "0.15", "a second, in an outlying cell", .min = 1e-6},
            {WD_FIELD(struct phones, duration, WD_REAL), "120", "of a call, on average", "s", .max = 1e6},
            {WD_FIELD(struct phones, stay, WD_REAL), "60", "of a caller in a cell, on average", "s", .min = 1e-3,
             .max = 1e6},
            {0},
        },
    .parameters_size = sizeof(struct phones),
    .build = build,
};
