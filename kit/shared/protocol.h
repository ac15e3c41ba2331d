/* The messages between a field's keeper and its members. */
#pragma once

#include "shared/rectangle.h"

#include <string.h>

enum request_kind { CREATE, JOIN, SET_INTEREST, FETCH, PUBLISH, WRITE, WRITE_TRAILER, RESIGN, DESTROY };

/* They tell these messages from others, which a wrong coupling could deliver. */
enum { REQUEST_MARK = 0x5F1E1D01, ANSWER_MARK = 0x5F1E1D02 };

/* What is written follows it. */
struct request {
    uint32_t mark;
    enum request_kind kind;
    uint32_t epoch; /* counts the member's memberships, so that it can tell a late answer to an earlier one */
    wd_delivery delivery;
    wd_shape shape;
    wd_rectangle rectangle;
};

/* Its rectangles follow it, then each one's elements unless it is a notice, and then the trailer. */
struct answer {
    uint32_t mark;
    wd_shared_news news;
    wd_role role;
    uint32_t epoch, member;
    uint32_t rectangles;
    uint32_t has_trailer, trailer_size;
    wd_shape shape;
    wd_rectangle window;
};

/* The `check` of a port that takes them from another program. */
const char *request_check(const void *data, size_t size);
const char *answer_check(const void *data, size_t size);
bool shape_is_valid(const wd_shape *shape);
/* Whether `inner` is what rectangle_overlap would make of it within `outer`. */
bool rectangle_is_cut_to(const wd_shape *shape, const wd_rectangle *outer, const wd_rectangle *inner);

/* Another federate, with members of the field. */
struct guest {
    const char *name;
    uint32_t members;
    uint32_t first; /* the keeper's number for the first of them */
};

/* A keeper's parameters, once it is prepared. */
struct keeping {
    wd_keeper given;
    const char *writes, *bytes_sent; /* the results' names */
    struct guest *guests;
    size_t guest_count;
};

void guests_read(wd_builder *builder, const wd_component *keeper, struct keeping *keeping);
/* The `connect` of both kinds of keeper. */
void keepers_connect(wd_builder *builder, wd_coupled *parent, const wd_component *children, size_t count);

static inline void trailer_replace(wd_context *ctx, wd_array *trailer, const void *data, size_t size) {
    wd_array_truncate(ctx, trailer, 0);
    if (size > 0)
        memcpy(wd_array_extend(ctx, trailer, size, 1), data, size);
}

static inline const void *whole_array(wd_context *ctx, const wd_array *array) {
    return wd_array_span(ctx, array, 0, array->count);
}
