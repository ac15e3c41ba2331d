/* The two publishers of solar flux, in W/m2. At each step the sun lights a patch, and the cloud shades part of it. */
#include "terrain/terrain.h"

struct light {
    wd_shared flux;
    int64_t step;
};

static wd_time light_time_advance(wd_context *ctx, const void *state) {
    const struct light *light = state;
    const bool has_work = light->flux.role == WD_PUBLISHER && light->step < terrain_of(ctx)->steps;
    return has_work ? wd_to_ticks(ctx, 1) : WD_NEVER;
}

static void shine(wd_context *ctx, struct light *light, int64_t offset, double least, double most) {
    const struct terrain *terrain = terrain_of(ctx);
    const wd_rectangle patch =
        terrain_square(terrain, terrain->patch, light->step++ * (terrain->patch / 2 + 1) + offset);
    const float level = (float)wd_uniform(ctx, least, most);
    float *flux = wd_shared_write(ctx, &light->flux, &patch);
    for (uint32_t row = 0; row < patch.size[ROW]; row++)
        for (uint32_t column = 0; column < patch.size[COLUMN]; column++)
            *flux++ = level + (float)((row ^ column) % 16); /* slopes face different ways */
}

static void light_external(wd_context *ctx, void *state, const wd_message *message) {
    struct light *light = state;
    const wd_role before = light->flux.role;
    if (wd_shared_receive(ctx, &light->flux, message).news == WD_SHARED_JOINED && light->flux.role != WD_PUBLISHER)
        wd_shared_publish(ctx, &light->flux);
    if (before == WD_PUBLISHER)
        wd_keep_timer(ctx);
}

static void sun_init(wd_context *ctx, void *sun) {
    terrain_create(ctx, &((struct light *)sun)->flux, 0);
}

static void sun_internal(wd_context *ctx, void *state) {
    struct light *sun = state;
    shine(ctx, sun, 0, 600, 1000);
    wd_shared_write_trailer(ctx, &sun->flux, &sun->step, sizeof sun->step);
}

static void cloud_init(wd_context *ctx, void *cloud) {
    wd_shared_join(ctx, &((struct light *)cloud)->flux, 0, NULL, WD_ON_DEMAND);
}

static void cloud_internal(wd_context *ctx, void *cloud) {
    shine(ctx, cloud, terrain_of(ctx)->patch / 4, 100, 400);
}

#define LIGHT                                                                                                          \
    TERRAIN_PART, .inputs = WD_NAMES("flux"), .outputs = WD_NAMES("flux"), .state_size = sizeof(struct light),         \
                  .time_advance = light_time_advance, .external = light_external

const wd_atomic sun_type = {.name = "Sun", LIGHT, .init = sun_init, .internal = sun_internal};
const wd_atomic cloud_type = {.name = "Cloud", LIGHT, .init = cloud_init, .internal = cloud_internal};
