/* The subscribers. On demand, each fetches one `poll` after a notice, and so takes several changes at once. */
#include "terrain/terrain.h"

enum { SOURCE, PRODUCT };
enum { FETCH, MOVE, TIMERS };

struct reader {
    wd_shared source, product;
    wd_timer timers[TIMERS];
    int64_t moves;
};

static void join_source(wd_context *ctx, struct reader *reader, wd_rectangle interest) {
    wd_shared_join(ctx, &reader->source, SOURCE, &interest, (wd_delivery)terrain_of(ctx)->mode);
}

/* Returns the rectangles of its copy that have changed. */
static wd_shared_event read_source(wd_context *ctx, struct reader *reader, const wd_message *message) {
    wd_shared_event event = wd_shared_receive(ctx, &reader->source, message);
    if (event.news != WD_SHARED_NOTICE)
        return event;
    if (wd_timer_deadline(reader->timers[FETCH]) == WD_NEVER)
        wd_timer_set(ctx, &reader->timers[FETCH], terrain_of(ctx)->poll);
    return (wd_shared_event){0};
}

static wd_time reader_time_advance(wd_context *ctx, const void *reader) {
    return wd_timers_advance(ctx, ((const struct reader *)reader)->timers, TIMERS);
}

/* Only the viewer moves. It joins late, and then follows the sun. */
static void move(wd_context *ctx, struct reader *viewer) {
    const struct terrain *terrain = terrain_of(ctx);
    const wd_rectangle view = terrain_square(terrain, terrain->view, viewer->moves++ * (terrain->patch / 2 + 1));
    if (viewer->source.role == WD_OUTSIDER)
        join_source(ctx, viewer, view);
    else
        wd_shared_set_interest(ctx, &viewer->source, &view, (wd_delivery)terrain->mode);
    if (viewer->moves < terrain->steps)
        wd_timer_set(ctx, &viewer->timers[MOVE], wd_to_ticks(ctx, 1));
}

static void reader_internal(wd_context *ctx, void *state) {
    struct reader *reader = state;
    const size_t timer = wd_timers_first(reader->timers, TIMERS);
    wd_timer_cancel(&reader->timers[timer]);
    if (timer == FETCH)
        wd_shared_fetch(ctx, &reader->source);
    else
        move(ctx, reader);
}

static void reader_external(wd_context *ctx, void *reader, const wd_message *message) {
    read_source(ctx, reader, message);
}

/* ---- Those that turn one field into another ---- */

typedef void row_converter(const float *from, void *to, size_t count);

static void converter_init(wd_context *ctx, void *reader) {
    terrain_create(ctx, &((struct reader *)reader)->product, PRODUCT);
}

static void convert(wd_context *ctx, struct reader *reader, const wd_message *message, row_converter *convert_row) {
    if (message->port == PRODUCT) {
        if (wd_shared_receive(ctx, &reader->product, message).news == WD_SHARED_JOINED)
            join_source(ctx, reader, wd_everything);
        return;
    }
    const wd_shared_event event = read_source(ctx, reader, message);
    for (const wd_rectangle *part = event.changed; part && part < event.changed + event.changed_count; part++) {
        char *product = wd_shared_write(ctx, &reader->product, part);
        for (uint32_t row = 0; row < part->size[ROW]; row++)
            convert_row(wd_shared_at(ctx, &reader->source, (uint32_t[]){part->start[ROW] + row, part->start[COLUMN]}),
                        product + (size_t)row * part->size[COLUMN] * sizeof(float), part->size[COLUMN]);
    }
}

/* Degrees Celsius at which the ground sheds what it absorbs. */
static void warm_row(const float *flux, void *to, size_t count) {
    for (size_t i = 0; i < count; i++)
        ((float *)to)[i] = 0.04F * flux[i];
}

/* Unlit ground stays black; the rest goes from blue to red. */
static void colour_row(const float *temperature, void *to, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const uint32_t heat = (uint32_t)(int32_t)(temperature[i] * 6) % 256;
        ((uint32_t *)to)[i] = heat == 0 ? 0 : heat << 16 | (255 - heat);
    }
}

static void ground_external(wd_context *ctx, void *reader, const wd_message *message) {
    convert(ctx, reader, message, warm_row);
}

static void renderer_external(wd_context *ctx, void *reader, const wd_message *message) {
    convert(ctx, reader, message, colour_row);
}

/* ---- Those that only look ---- */

static void thermometer_init(wd_context *ctx, void *reader) {
    join_source(ctx, reader, terrain_square(terrain_of(ctx), terrain_of(ctx)->view, 0));
}

static void viewer_init(wd_context *ctx, void *reader) {
    wd_timer_set(ctx, &((struct reader *)reader)->timers[MOVE], wd_to_ticks(ctx, 2.5));
}

static const void *whole_copy(wd_context *ctx, const wd_shared *field, size_t *count) {
    *count = wd_rectangle_volume(&field->window, field->shape.dimensions);
    return *count > 0 ? wd_shared_at(ctx, field, field->window.start) : NULL;
}

static void thermometer_report(wd_context *ctx, const void *reader) {
    size_t count = 0;
    const float *temperatures = whole_copy(ctx, &((const struct reader *)reader)->source, &count);
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += temperatures[i];
    if (count > 0)
        wd_report_sum(ctx, "mean_temperature", sum / (double)count);
}

static void viewer_report(wd_context *ctx, const void *reader) {
    size_t count = 0;
    const uint32_t *texels = whole_copy(ctx, &((const struct reader *)reader)->source, &count);
    uint32_t checksum = 0;
    for (size_t i = 0; i < count; i++)
        checksum = checksum * 31 + texels[i];
    wd_report_count(ctx, "view_checksum", checksum);
}

#define READER(...)                                                                                                    \
    TERRAIN_PART, .inputs = WD_NAMES(__VA_ARGS__), .outputs = WD_NAMES(__VA_ARGS__),                                   \
                  .state_size = sizeof(struct reader), .time_advance = reader_time_advance,                            \
                  .internal = reader_internal

const wd_atomic ground_type = {
    .name = "Ground", READER("flux", "temperature"), .init = converter_init, .external = ground_external};
const wd_atomic renderer_type = {
    .name = "Renderer", READER("temperature", "texture"), .init = converter_init, .external = renderer_external};
const wd_atomic thermometer_type = {.name = "Thermometer",
                                    READER("temperature"),
                                    .init = thermometer_init,
                                    .external = reader_external,
                                    .report = thermometer_report};
const wd_atomic viewer_type = {
    .name = "Viewer", READER("texture"), .init = viewer_init, .external = reader_external, .report = viewer_report};
