/* A heated room, or a row of them, made of sampled components. Time is in hours. */
#include <warpdevs/sampled.h>

struct heater {
    wd_sampled sampled;
    double power;
};

static double heater_compute(wd_context *ctx, const wd_inputs *inputs, const void *data) {
    enum { TEMPERATURE, SET_POINT };
    return wd_input(inputs, TEMPERATURE) < wd_input(inputs, SET_POINT) ? ((const struct heater *)data)->power : 0;
}

static void heater_prepare(wd_builder *builder, wd_component *component) {
    wd_sampled_prepare(builder, component, heater_compute);
}

static const wd_atomic heater_type = {
    .name = "Heater",
    .parameters = (const wd_field[]){WD_SAMPLED_FIELDS,
                                     {WD_FIELD(struct heater, power, WD_REAL), "300", "when it is on", "W"},
                                     {0}},
    .parameters_size = sizeof(struct heater),
    .prepare = heater_prepare,
};

struct room {
    wd_sampled sampled;
    double loss, capacity, wall, seconds;
    double loss_step; /* from one room of an array to the next */
};

static double room_compute(wd_context *ctx, const wd_inputs *inputs, const void *data) {
    enum { ITSELF, OUTSIDE, HEAT, FIRST_NEIGHBOUR };
    const struct room *room = data;
    const double before = wd_input(inputs, ITSELF);
    const double loss = room->loss + room->loss_step * wd_index(ctx);
    double watts = wd_input_sum(inputs, HEAT) - loss * (before - wd_input(inputs, OUTSIDE));
    for (size_t need = FIRST_NEIGHBOUR; need < wd_need_count(inputs); need++)
        for (size_t i = 0; i < wd_input_count(inputs, need); i++)
            watts -= room->wall * (before - wd_input_at(inputs, need, i));
    return before + watts * room->seconds / room->capacity;
}

static void room_prepare(wd_builder *builder, wd_component *component) {
    wd_sampled_prepare(builder, component, room_compute);
}

static const wd_atomic room_type = {
    .name = "Room",
    .parameters =
        (const wd_field[]){WD_SAMPLED_FIELDS,
                           {WD_FIELD(struct room, loss, WD_REAL), "6", "to the outside", "W/K"},
                           {WD_FIELD(struct room, capacity, WD_REAL), "2e5", "its heat capacity", "J/K", .min = 1},
                           {WD_FIELD(struct room, wall, WD_REAL), "3", "to each neighbour", "W/K"},
                           {WD_FIELD(struct room, seconds, WD_REAL), "3600", "in one step"},
                           {0}},
    .parameters_size = sizeof(struct room),
    .prepare = room_prepare,
};

struct row {
    wd_time hour;
    double room, outside, set_point;
    int heater;
};

static const wd_table room_table = {
    "room.csv",
    (const wd_field[]){{WD_FIELD(struct row, hour, WD_TIME)},
                       {WD_FIELD(struct row, room, WD_REAL)},
                       {WD_FIELD(struct row, outside, WD_REAL)},
                       {WD_FIELD(struct row, set_point, WD_REAL)},
                       {WD_FIELD(struct row, heater, WD_CHOICE), .choices = WD_NAMES("off", "on")},
                       {0}},
};

/* Its own value counts the hours of heating. */
static double log_compute(wd_context *ctx, const wd_inputs *inputs, const void *data) {
    enum { ROOM, OUTSIDE, SET_POINT, HEATER, ITSELF };
    const struct row row = {wd_now(ctx), wd_input(inputs, ROOM), wd_input(inputs, OUTSIDE), wd_input(inputs, SET_POINT),
                            wd_input(inputs, HEATER) > 0};
    wd_record(ctx, &room_table, &row);
    return wd_input(inputs, ITSELF) + row.heater;
}

static const wd_sampled log_component = {
    .needs = "room[0], outside, set_point, heater[0], previous log",
    .result = "heating_hours",
    .compute = log_compute,
    .tables = WD_TABLES(&room_table),
    .every = 1,
};

struct building {
    int64_t rooms;
    double initial, power, loss, capacity, wall, spread;
    double outside_mean, outside_swing, comfort, setback;
    wd_time coldest_at, comfort_from, comfort_until;
};

static wd_coupled *build(wd_builder *builder, const void *parameters) {
    const struct building *building = parameters;
    const wd_time day = wd_parse_time(builder, "24", "a day");
    const struct room room = {
        {.needs = "previous room, outside, all heat, previous room[i-1], previous room[i+1]",
         .initial = building->initial,
         .every = 1,
         .result = "mean_final_temperature"},
        building->loss,
        building->capacity,
        building->wall,
        3600,
        building->loss * building->spread / (double)building->rooms,
    };
    /* Past this, each Euler step overshoots by more than it corrects. */
    const double conductance = building->rooms > 1 ? room.loss * (1 + building->spread) + 4 * room.wall : room.loss;
    if (conductance * room.seconds > 2 * room.capacity)
        wd_refuse(builder, "room: hourly steps are unstable; these losses need a capacity of at least %g J/K",
                  conductance * room.seconds / 2);

    wd_coupled *root = wd_coupled_new(builder, "Building", WD_NAMES("set_point"), WD_NAMES("temperature"));
    wd_add_atomic(root, "outside", &wd_wave_type,
                  &(wd_wave){{0}, building->outside_mean, -building->outside_swing, day, building->coldest_at});
    wd_add_atomic(root, "set_point", &wd_schedule_type,
                  &(wd_schedule){
                      {0}, building->comfort, building->setback, building->comfort_from, building->comfort_until, day});
    wd_add_atomic_array(root, "heater", building->rooms, &heater_type,
                        &(struct heater){{.category = "heat", .needs = "previous room, set_point"}, building->power});
    wd_add_atomic_array(root, "room", building->rooms, &room_type, &room);
    wd_add_atomic(root, "log", &wd_sampled_type, &log_component);
    wd_couple(root, "set_point", "set_point.set");
    wd_couple(root, "room[0].value", "temperature");
    return root;
}

#define CELSIUS "C", .min = -273.15

const wd_model room_model = {
    .name = "room",
    .help = "a room with a thermostat, or a row of them, stepped hourly",
    .time_unit = "h",
    .until = "241",
    .parameters =
        (const wd_field[]){
            {WD_FIELD(struct building, rooms, WD_INTEGER), "1", "in a row, each with a heater", .min = 1, .max = 1e8},
            {WD_FIELD(struct building, initial, WD_REAL), "10", "a room's first temperature", CELSIUS},
            {WD_FIELD(struct building, power, WD_REAL), "300", "of a heater", "W", .changeable = true},
            {WD_FIELD(struct building, loss, WD_REAL), "6", "from the first room to the outside", "W/K",
             .changeable = true},
            {WD_FIELD(struct building, capacity, WD_REAL), "2e5", "a room's heat capacity", "J/K", .min = 1,
             .changeable = true},
            {WD_FIELD(struct building, wall, WD_REAL), "3", "from a room to the next", "W/K", .changeable = true},
            {WD_FIELD(struct building, spread, WD_REAL), "0.5", "the share by which the loss grows along the row",
             .changeable = true},
            {WD_FIELD(struct building, outside_mean, WD_REAL), "8", "over a day", CELSIUS, .changeable = true},
            {WD_FIELD(struct building, outside_swing, WD_REAL), "3", "either side of the mean", "K",
             .changeable = true},
            {WD_FIELD(struct building, coldest_at, WD_TIME), "4", "the coldest hour of the day", .max = 24,
             .changeable = true},
            {WD_FIELD(struct building, comfort, WD_REAL), "18", "the set point in the comfort hours", CELSIUS,
             .changeable = true},
            {WD_FIELD(struct building, setback, WD_REAL), "10", "the set point in the others", CELSIUS,
             .changeable = true},
            {WD_FIELD(struct building, comfort_from, WD_TIME), "6", "the first comfort hour", .max = 24,
             .changeable = true},
            {WD_FIELD(struct building, comfort_until, WD_TIME), "11", "the first hour after them", .max = 24,
             .changeable = true},
            {0}},
    .parameters_size = sizeof(struct building),
    .build = build,
    .atomics = WD_ATOMICS(WD_SAMPLED_ATOMICS, &heater_type, &room_type),
};
