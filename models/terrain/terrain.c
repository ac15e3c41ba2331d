#include "terrain/terrain.h"

const wd_field terrain_parameters[] = {
    {WD_FIELD(struct terrain, size, WD_INTEGER), "512", "the side of each field", .min = 1, .max = 8000},
    {WD_FIELD(struct terrain, mode, WD_CHOICE), "continuous", "how subscribers get changes",
     .choices = WD_NAMES("continuous", "on-demand")},
    {WD_FIELD(struct terrain, patch, WD_INTEGER), "32", "the side of one update", .min = 1, .max = 8000},
    {WD_FIELD(struct terrain, view, WD_INTEGER), "64", "the side of the thermometer's and the viewer's windows",
     .min = 1, .max = 8000},
    {WD_FIELD(struct terrain, steps, WD_INTEGER), "100", "updates from each of the sun and the cloud", .min = 1,
     .max = 1e9},
    {WD_FIELD(struct terrain, poll, WD_TIME), "4", "on demand: from a notice to the fetch", .max = 1e9,
     .changeable = true},
    {WD_FIELD(struct terrain, delay, WD_TIME), "0", "between a module and a field's keeper", .max = 1e9},
    {0},
};

static wd_coupled *build(wd_builder *builder, const void *parameters) {
    const wd_keeper keeper = {((const struct terrain *)parameters)->delay};
    wd_coupled *root = wd_coupled_new(builder, "Terrain", NULL, NULL);
    wd_add_atomic(root, "sun", &sun_type, parameters);
    wd_add_atomic(root, "cloud", &cloud_type, parameters);
    wd_add_atomic(root, "flux", &wd_keeper_type, &keeper);
    wd_add_atomic(root, "ground", &ground_type, parameters);
    wd_add_atomic(root, "temperature", &wd_keeper_type, &keeper);
    wd_add_atomic(root, "thermometer", &thermometer_type, parameters);
    wd_add_atomic(root, "renderer", &renderer_type, parameters);
    wd_add_atomic(root, "texture", &wd_keeper_type, &keeper);
    wd_add_atomic(root, "viewer", &viewer_type, parameters);
    return root;
}

const wd_model terrain_model = {
    .name = "terrain",
    .help = "modules share fields of solar flux, ground temperature and texture",
    .parameters = terrain_parameters,
    .parameters_size = sizeof(struct terrain),
    .build = build,
    .atomics = WD_ATOMICS(&wd_keeper_type, &sun_type, &cloud_type, &ground_type, &renderer_type, &thermometer_type,
                          &viewer_type),
};
