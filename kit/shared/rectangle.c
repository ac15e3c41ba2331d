#include "shared/rectangle.h"

#include <string.h>

const wd_rectangle wd_everything = {.size = {UINT32_MAX, UINT32_MAX, UINT32_MAX, UINT32_MAX, UINT32_MAX, UINT32_MAX}};

size_t wd_rectangle_volume(const wd_rectangle *rectangle, uint32_t dimensions) {
    size_t volume = dimensions > 0;
    for (uint32_t axis = 0; axis < dimensions && axis < WD_MAX_DIMENSIONS; axis++)
        if (__builtin_mul_overflow(volume, rectangle->size[axis], &volume))
            volume = SIZE_MAX;
    return volume;
}

static bool is_empty(const wd_shape *shape, const wd_rectangle *rectangle) {
    return wd_rectangle_volume(rectangle, shape->dimensions) == 0;
}

static uint64_t end_of(const wd_rectangle *rectangle, uint32_t axis) {
    return (uint64_t)rectangle->start[axis] + rectangle->size[axis];
}

static uint64_t least(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static uint64_t most(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static void set_axis(wd_rectangle *rectangle, uint32_t axis, uint64_t start, uint64_t end) {
    rectangle->start[axis] = (uint32_t)start;
    rectangle->size[axis] = (uint32_t)(most(start, end) - start);
}

wd_rectangle rectangle_of_shape(const wd_shape *shape) {
    wd_rectangle whole = {0};
    memcpy(whole.size, shape->size, shape->dimensions * sizeof *whole.size);
    return whole;
}

wd_rectangle rectangle_overlap(const wd_shape *shape, const wd_rectangle *a, const wd_rectangle *b) {
    wd_rectangle overlap = {0};
    for (uint32_t axis = 0; axis < shape->dimensions; axis++)
        set_axis(&overlap, axis, most(a->start[axis], b->start[axis]), least(end_of(a, axis), end_of(b, axis)));
    return is_empty(shape, &overlap) ? (wd_rectangle){0} : overlap;
}

wd_rectangle rectangle_hull(const wd_shape *shape, const wd_rectangle *a, const wd_rectangle *b) {
    if (is_empty(shape, a) || is_empty(shape, b))
        return is_empty(shape, a) ? *b : *a;
    wd_rectangle hull = {0};
    for (uint32_t axis = 0; axis < shape->dimensions; axis++)
        set_axis(&hull, axis, least(a->start[axis], b->start[axis]), most(end_of(a, axis), end_of(b, axis)));
    return hull;
}

bool rectangle_holds(const wd_shape *shape, const wd_rectangle *outer, const wd_rectangle *inner) {
    for (uint32_t axis = 0; axis < shape->dimensions; axis++)
        if (inner->start[axis] < outer->start[axis] || end_of(inner, axis) > end_of(outer, axis))
            return is_empty(shape, inner);
    return true;
}

size_t rectangle_difference(const wd_shape *shape, wd_rectangle whole, const wd_rectangle *hole,
                            wd_rectangle parts[MOST_DIFFERENCE_PARTS]) {
    const wd_rectangle gap = rectangle_overlap(shape, &whole, hole);
    if (is_empty(shape, &gap)) {
        parts[0] = whole;
        return !is_empty(shape, &whole);
    }
    size_t count = 0;
    for (uint32_t axis = 0; axis < shape->dimensions; axis++) {
        parts[count] = whole;
        set_axis(&parts[count], axis, whole.start[axis], gap.start[axis]);
        count += parts[count].size[axis] > 0;
        parts[count] = whole;
        set_axis(&parts[count], axis, end_of(&gap, axis), end_of(&whole, axis));
        count += parts[count].size[axis] > 0;
        set_axis(&whole, axis, gap.start[axis], end_of(&gap, axis));
    }
    return count;
}

size_t rectangle_offset(const wd_shape *shape, const wd_rectangle *extent, const uint32_t *position) {
    size_t offset = 0;
    for (uint32_t axis = 0; axis < shape->dimensions; axis++)
        offset = offset * extent->size[axis] + (position[axis] - extent->start[axis]);
    return offset;
}

/* The runs of a part's elements that are contiguous in two arrays. */
struct runs {
    const wd_rectangle *part;
    uint32_t outer_axes;
    size_t length, left;
    uint32_t position[WD_MAX_DIMENSIONS];
};

static struct runs runs_of(const wd_shape *shape, const wd_rectangle *part, const wd_rectangle *a,
                           const wd_rectangle *b) {
    struct runs runs = {part, shape->dimensions, 1};
    for (bool is_whole = true; is_whole && runs.outer_axes > 0;) {
        const uint32_t axis = --runs.outer_axes;
        runs.length *= part->size[axis];
        is_whole = part->size[axis] == a->size[axis] && part->size[axis] == b->size[axis];
    }
    runs.left = runs.length > 0 ? wd_rectangle_volume(part, shape->dimensions) / runs.length : 0;
    memcpy(runs.position, part->start, sizeof runs.position);
    return runs;
}

static void runs_advance(struct runs *runs) {
    runs->left--;
    for (uint32_t axis = runs->outer_axes; axis-- > 0 && ++runs->position[axis] == end_of(runs->part, axis);)
        runs->position[axis] = runs->part->start[axis];
}

static void copy_run(const wd_shape *shape, const struct runs *runs, struct sheet from, void *to) {
    memcpy(to, from.bytes + rectangle_offset(shape, from.extent, runs->position) * shape->element_size,
           runs->length * shape->element_size);
}

void sheet_store(wd_context *ctx, const wd_shape *shape, const wd_rectangle *part, struct sheet from, wd_array *to,
                 const wd_rectangle *to_extent) {
    for (struct runs runs = runs_of(shape, part, from.extent, to_extent); runs.left > 0; runs_advance(&runs))
        copy_run(shape, &runs, from,
                 wd_array_edit_span(ctx, to, rectangle_offset(shape, to_extent, runs.position), runs.length));
}

void sheet_copy(const wd_shape *shape, const wd_rectangle *part, struct sheet from, char *to,
                const wd_rectangle *to_extent) {
    for (struct runs runs = runs_of(shape, part, from.extent, to_extent); runs.left > 0; runs_advance(&runs))
        copy_run(shape, &runs, from, to + rectangle_offset(shape, to_extent, runs.position) * shape->element_size);
}
