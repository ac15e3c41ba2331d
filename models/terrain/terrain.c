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
    {WD_FIELD(struct terrain, part, WD_CHOICE), "all", "the modules to run; for one of three federates",
     .choices = WD_NAMES("all", "sky", "ground", "view")},
    {0},
};

static wd_coupled *build(wd_builder *builder, const void *parameters) {
    const struct terrain *terrain = parameters;
    const wd_time delay = terrain->delay;
    const bool is_whole = terrain->part == TERRAIN_ALL;
    wd_coupled *root = wd_coupled_new(builder, "Terrain", NULL, NULL);
    if (is_whole || terrain->part == TERRAIN_SKY) {
        wd_add_atomic(root, "sun", &sun_type, terrain);
        wd_add_atomic(root, "cloud", &cloud_type, terrain);
        wd_add_atomic(root, "flux", &wd_keeper_type, &(wd_keeper){delay, is_whole ? NULL : "ground"});
    }
    if (terrain->part == TERRAIN_GROUND)
        wd_add_atomic(root, "flux", &wd_remote_keeper_type, &(wd_remote_keeper){"ground", delay});
    if (is_whole || terrain->part == TERRAIN_GROUND) {
        wd_add_atomic(root, "ground", &ground_type, terrain);
        wd_add_atomic(root, "temperature", &wd_keeper_type, &(wd_keeper){delay, is_whole ? NULL : "view"});
        wd_add_atomic(root, "thermometer", &thermometer_type, terrain);
    }
    if (terrain->part == TERRAIN_VIEW)
        wd_add_atomic(root, "temperature", &wd_remote_keeper_type, &(wd_remote_keeper){"view", delay});
    if (is_whole || terrain->part == TERRAIN_VIEW) {
        wd_add_atomic(root, "renderer", &renderer_type, terrain);
        wd_add_atomic(root, "texture", &wd_keeper_type, &(wd_keeper){delay});
        wd_add_atomic(root, "viewer", &viewer_type, terrain);
    }
    return root;
}

const wd_model terrain_model = {
    .name = "terrain",
    .help = "modules share fields of solar flux, ground temperature and texture",
    .parameters = terrain_parameters,
    .parameters_size = sizeof(struct terrain),
    .build = build,
    .atomics = WD_ATOMICS(&wd_keeper_type, &wd_remote_keeper_type, &sun_type, &cloud_type, &ground_type, &renderer_type,
                          &thermometer_type, &viewer_type),
};
