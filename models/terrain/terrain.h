/* Modules that exchange square fields: sunlight warms the ground, which a renderer colours for a viewer. */
#pragma once

#include <warpdevs/shared.h>

struct terrain {
    int64_t size, patch, view, steps;
    wd_time poll, delay;
    int mode; /* a wd_delivery */
    enum terrain_part { TERRAIN_ALL, TERRAIN_SKY, TERRAIN_GROUND, TERRAIN_VIEW } part;
};

enum { ROW, COLUMN };

extern const wd_field terrain_parameters[];

/* Publishers of `flux`. */
extern const wd_atomic sun_type, cloud_type;
/* From `flux` to `temperature`, and from that to `texture`. */
extern const wd_atomic ground_type, renderer_type;
/* Subscribers of `temperature` and of `texture`. */
extern const wd_atomic thermometer_type, viewer_type;

static inline const struct terrain *terrain_of(const wd_context *ctx) {
    return wd_parameters(ctx);
}

/* Flux and temperature are floats, and a texel is a uint32_t. */
static inline void terrain_create(wd_context *ctx, wd_shared *field, uint32_t port) {
    const uint32_t size = (uint32_t)terrain_of(ctx)->size;
    wd_shared_create(ctx, field, port, &(wd_shape){2, sizeof(float), {size, size}});
}

/* A square that has moved `distance` along the field's diagonal, starting again when it meets the edge. */
static inline wd_rectangle terrain_square(const struct terrain *terrain, int64_t side, int64_t distance) {
    const uint32_t size = (uint32_t)(side < terrain->size ? side : terrain->size);
    const uint32_t corner = (uint32_t)(distance % (terrain->size - size + 1));
    return (wd_rectangle){{corner, corner}, {size, size}};
}

#define TERRAIN_PART .replies = true, .parameters = terrain_parameters, .parameters_size = sizeof(struct terrain)
