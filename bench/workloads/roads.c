/* Traffic on a grid of streets. At each junction a signal gives green to two of the four approaches in turn, and the
 * cars that queue there cross one by one. Driving to the next junction is a delay on the output. A car goes east or
 * west, then north or south, and at its destination sets out on another trip. */
#include "grid.h"
#include "workloads.h"

struct roads {
    int64_t side, cars, reach;
    wd_time green, headway, block;
};

struct car {
    wd_time departure;
    int32_t east, south; /* blocks to go; negative is west or north */
};

/* The first timers are those of the approaches, by the heading of their cars. */
enum { SIGNAL = DIRECTIONS, TIMERS };

struct junction {
    wd_fifo queues[DIRECTIONS];
    wd_timer timers[TIMERS];
    int64_t phase; /* 0 is green for north and south, and 1 for east and west */
    wd_tally trips;
};

static enum direction heading_of(const struct car *car) {
    if (car->east != 0)
        return car->east > 0 ? EAST : WEST;
    return car->south > 0 ? SOUTH : NORTH;
}

static struct car new_trip(wd_context *ctx) {
    const int64_t reach = ((const struct roads *)wd_parameters(ctx))->reach;
    struct car car = {.departure = wd_now(ctx)};
    while (car.east == 0 && car.south == 0) {
        car.east = (int32_t)((int64_t)wd_random_below(ctx, (uint64_t)(2 * reach + 1)) - reach);
        car.south = (int32_t)((int64_t)wd_random_below(ctx, (uint64_t)(2 * reach + 1)) - reach);
    }
    return car;
}

/* Lets the approach's first car start across, or stops it, as the signal says. */
static void obey_signal(wd_context *ctx, struct junction *junction, enum direction approach) {
    wd_timer *crossing = &junction->timers[approach];
    if (approach % 2 != junction->phase || junction->queues[approach].count == 0)
        wd_timer_cancel(crossing);
    else if (wd_timer_deadline(*crossing) == WD_NEVER)
        wd_timer_set(ctx, crossing, ((const struct roads *)wd_parameters(ctx))->headway);
}

static void join_queue(wd_context *ctx, struct junction *junction, enum direction approach, struct car car) {
    wd_fifo_push(ctx, &junction->queues[approach], &car, sizeof car);
    obey_signal(ctx, junction, approach);
}

static void junction_init(wd_context *ctx, void *state) {
    const struct roads *roads = wd_parameters(ctx);
    struct junction *junction = state;
    wd_timer_set(ctx, &junction->timers[SIGNAL], (wd_time)wd_random_below(ctx, (uint64_t)roads->green));
    for (int64_t parked = 0; parked < roads->cars; parked++) {
        const struct car car = new_trip(ctx);
        join_queue(ctx, junction, heading_of(&car), car);
    }
}

static wd_time junction_time_advance(wd_context *ctx, const void *junction) {
    return wd_timers_advance(ctx, ((const struct junction *)junction)->timers, TIMERS);
}

static void junction_output(wd_context *ctx, const void *state) {
    const struct junction *junction = state;
    const size_t due = wd_timers_first(junction->timers, TIMERS);
    if (due == SIGNAL)
        return;
    const struct car *car = wd_fifo_at(ctx, &junction->queues[due], 0);
    const wd_time block = ((const struct roads *)wd_parameters(ctx))->block;
    const wd_time dawdling = (wd_time)wd_random_below(ctx, (uint64_t)block / 2 + 1);
    wd_send_to(ctx, 0, heading_of(car), block + dawdling, car, sizeof *car);
}

static void junction_internal(wd_context *ctx, void *state) {
    struct junction *junction = state;
    const size_t due = wd_timers_first(junction->timers, TIMERS);
    if (due == SIGNAL) {
        junction->phase = !junction->phase;
        wd_timer_set(ctx, &junction->timers[SIGNAL], ((const struct roads *)wd_parameters(ctx))->green);
    } else {
        wd_fifo_pop(ctx, &junction->queues[due]);
        wd_timer_cancel(&junction->timers[due]);
    }
    for (enum direction approach = NORTH; approach < DIRECTIONS; approach++)
        obey_signal(ctx, junction, approach);
}

static void junction_external(wd_context *ctx, void *state, const wd_message *input) {
    struct junction *junction = state;
    struct car car = *(const struct car *)wd_payload(ctx, input, sizeof car);
    const enum direction approach = heading_of(&car);
    car.east -= (approach == EAST) - (approach == WEST);
    car.south -= (approach == SOUTH) - (approach == NORTH);
    if (car.east == 0 && car.south == 0) {
        wd_tally_add(&junction->trips, wd_to_units(ctx, wd_now(ctx) - car.departure));
        car = new_trip(ctx);
    }
    join_queue(ctx, junction, approach, car);
}

static void junction_report(wd_context *ctx, const void *state) {
    const struct junction *junction = state;
    wd_report_count(ctx, "trips", junction->trips.count);
    wd_report_tally(ctx, "trip_seconds", &junction->trips);
    for (enum direction approach = NORTH; approach < DIRECTIONS; approach++)
        wd_report_count(ctx, "queueing", junction->queues[approach].count);
}

static const wd_atomic junction_type = {
    .name = "Junction",
    .inputs = WD_NAMES("in"),
    .outputs = WD_NAMES("out[]"),
    .state_size = sizeof(struct junction),
    .init = junction_init,
    .time_advance = junction_time_advance,
    .output = junction_output,
    .internal = junction_internal,
    .external = junction_external,
    .report = junction_report,
};

static wd_coupled *build(wd_builder *builder, const void *parameters) {
    const struct roads *roads = parameters;
    if (roads->green <= roads->headway)
        wd_refuse(builder, "no car could cross: green must be longer than the headway");
    wd_coupled *root = wd_coupled_new(builder, "Roads", NULL, NULL);
    wd_add_atomic_array(root, "junction", roads->side * roads->side, &junction_type, roads);
    wd_couple_by(root, "junction.out", WD_NAMES("junction.in"), grid_wiring, &roads->side);
    return root;
}

const wd_model roads_model = {
    .name = "roads",
    .help = "Cars on a grid of streets with traffic signals",
    .time_unit = "s",
    .tick = "1e-3",
    .until = "1200",
    .parameters =
        (const wd_field[]){
            {WD_FIELD(struct roads, side, WD_INTEGER), "100", "junctions along the city", .min = 2, .max = 30000},
            {WD_FIELD(struct roads, cars, WD_INTEGER), "10", "that start at each junction", .max = 1e6},
            {WD_FIELD(struct roads, reach, WD_INTEGER), "10", "most blocks of a trip, each way", .min = 1, .max = 1e6},
            {WD_FIELD(struct roads, green, WD_TIME), "30", "how long a signal stays green"},
            {WD_FIELD(struct roads, headway, WD_TIME), "2", "between two cars that cross"},
            {WD_FIELD(struct roads, block, WD_TIME), "15", "the least time from a junction to the next"},
            {0},
        },
    .parameters_size = sizeof(struct roads),
    .build = build,
};
