/* Finds an atomic in the hierarchy from its place in Select order. */
#pragma once

#include "model/model.h"

/* One child of a coupled model. */
struct child {
    const struct component *component;
    uint32_t element;
    uint32_t first_place; /* within the coupled model */
};

/* The child that holds the coupled model's atomic number `place`. */
struct child coupled_child_at(const wd_coupled *coupled, uint32_t place);

/* The atomics of an outermost coupled model with a Select function, which fire and roll back as one. */
struct select_group {
    const wd_coupled *coupled; /* NULL outside any group */
    uint32_t first_place;
};

struct frame {
    const wd_coupled *coupled;
    uint32_t first_place;
    struct child child; /* the one on the way to the atomic */
    uint64_t path_hash; /* of the coupled model */
    uint32_t index;     /* of the nearest array element, down to the coupled model */
    struct select_group group;
};

/* Moving to a nearby place takes constant time, however deep it lies. */
struct cursor {
    struct frame *frames; /* from the root down to the atomic's parent */
    uint32_t depth;
};

struct cursor cursor_new(const struct model *model);
void cursor_free(struct cursor *cursor);
/* Returns the frame of the atomic's parent. */
const struct frame *cursor_seek(struct cursor *cursor, uint32_t place);

uint64_t frame_child_hash(const struct frame *frame);

static inline uint32_t frame_child_index(const struct frame *frame) {
    return frame->child.component->is_array ? frame->child.element : frame->index;
}

/* The index in one of the arrays on an atomic's path, counted from the root, and how many arrays that path has. */
uint32_t model_index_on_path(const struct model *model, uint32_t place, uint32_t array, uint32_t *arrays);

/* An atomic's path below the root; or, given `down_to`, the path of its ancestor of that type. */
void model_print_path(const struct model *model, uint32_t place, const wd_coupled *down_to, bytes *text);
/* As in "row[7]/cell[2] at time 0.5", which starts a message about an atomic. */
void model_print_moment(const struct model *model, uint32_t place, wd_time tick, bytes *text);
