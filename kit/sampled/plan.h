/* What is worked out for a sampled component, or an array of them, while the model is built. */
#pragma once

#include <warpdevs/sampled.h>

enum { PORT_IN, PORT_ASKED, PORT_SET };
enum { PORT_VALUE, PORT_ASK };

/* Which elements of a source an element takes. */
enum pick {
    PICK_DEFAULT, /* only in a need: beside if both are arrays, or else all */
    PICK_ALL,
    PICK_FIXED,
    PICK_BESIDE, /* its own index plus the offset */
};

/* One source of a need's values. */
struct link {
    struct plan *source;
    enum pick pick;
    int64_t offset;
    uint32_t first_slot, slots;
    bool is_own; /* the element's own previous value, which needs no message */
};

struct need {
    const char *text, *name;
    bool previous, is_category;
    enum pick pick;
    int64_t offset;
    struct link *links;
    uint32_t link_count, first_slot, slots;
    bool must_request; /* some source computes only when it is asked */
};

struct attribute {
    const char *name;
    double value;
};

struct plan {
    wd_sampled given;
    wd_component component;
    struct need *needs;
    uint32_t need_count, slots;
    struct attribute *attributes;
    size_t attribute_count;
    const char *hidden_result;

    struct {
        enum { UNSEEN, OPEN, PLACED } mark;
        uint32_t need, link; /* the next to follow */
    } search;                /* for the Select order */
    bool is_live;            /* something may need it; the others are left unwired */
    bool is_steady;          /* every element is needed at every step, so nobody has to ask */
    wd_time period;          /* of its own demand, or 0 */
    bool *is_awaited; /* for each slot: it is filled at every step, unasked, and a steady component waits for that */
    uint32_t *own_slots, own_slot_count;
};

/* wd_sampled_prepare, for a type that has called part_own_parameters itself. */
void sampled_adopt(wd_builder *builder, wd_component *component, wd_sampled *own_parameters, wd_compute *compute);
/* Reads `given` into the needs and attributes. */
void plan_read(wd_builder *builder, struct plan *plan);
/* The types' `connect`. */
void plans_connect(wd_builder *builder, wd_coupled *parent, const wd_component *children, size_t count);

/* Finds every need's sources. */
void plans_resolve(wd_builder *builder, struct plan **plans, size_t count);

/* False for an element at the edge of its array, whose neighbour is missing. */
static inline bool link_reaches(const struct link *link, uint32_t element) {
    return link->pick != PICK_BESIDE ||
           (element + link->offset >= 0 && element + link->offset < link->source->component.count);
}
