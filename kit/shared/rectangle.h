/* Rectangles in any number of dimensions, and copies between arrays that cover them. */
#pragma once

#include <warpdevs/shared.h>

enum { MOST_DIFFERENCE_PARTS = 2 * WD_MAX_DIMENSIONS };

wd_rectangle rectangle_of_shape(const wd_shape *shape);
/* All zeros if it is empty, as are the unused dimensions. */
wd_rectangle rectangle_overlap(const wd_shape *shape, const wd_rectangle *a, const wd_rectangle *b);
/* The least that holds both. */
wd_rectangle rectangle_hull(const wd_shape *shape, const wd_rectangle *a, const wd_rectangle *b);
bool rectangle_holds(const wd_shape *shape, const wd_rectangle *outer, const wd_rectangle *inner);
/* Cuts what `whole` has outside `hole` into parts, and returns how many. */
size_t rectangle_difference(const wd_shape *shape, wd_rectangle whole, const wd_rectangle *hole,
                            wd_rectangle parts[MOST_DIFFERENCE_PARTS]);

static inline size_t rectangle_bytes(const wd_shape *shape, const wd_rectangle *rectangle) {
    return wd_rectangle_volume(rectangle, shape->dimensions) * shape->element_size;
}

/* In elements, in a packed array that covers `extent`. */
size_t rectangle_offset(const wd_shape *shape, const wd_rectangle *extent, const uint32_t *position);

/* Packed elements that cover an extent. */
struct sheet {
    const wd_rectangle *extent;
    const char *bytes;
};

/* Both arrays must cover `part`. The first logs just the part's rows for rollback. */
void sheet_store(wd_context *ctx, const wd_shape *shape, const wd_rectangle *part, struct sheet from, wd_array *to,
                 const wd_rectangle *to_extent);
void sheet_copy(const wd_shape *shape, const wd_rectangle *part, struct sheet from, char *to,
                const wd_rectangle *to_extent);
