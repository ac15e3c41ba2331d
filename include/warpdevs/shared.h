/* Shared fields: large arrays that atomics exchange through a keeper. See docs/kit.md. */
#ifndef WARPDEVS_SHARED_H
#define WARPDEVS_SHARED_H

#include <warpdevs.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

#define WD_MAX_DIMENSIONS 6
#define WD_MAX_FIELD_SIZE ((size_t)255 << 20)
#define WD_MAX_TRAILER_SIZE 4096

/* The last dimension varies fastest. */
typedef struct {
    uint32_t dimensions, element_size;
    uint32_t size[WD_MAX_DIMENSIONS];
} wd_shape;

/* Only the field's dimensions count. A size of 0 in any of them makes it empty. */
typedef struct {
    uint32_t start[WD_MAX_DIMENSIONS], size[WD_MAX_DIMENSIONS];
} wd_rectangle;

/* As an interest, which is cut to the field's shape. */
extern const wd_rectangle wd_everything;

/* The number of elements. */
size_t wd_rectangle_volume(const wd_rectangle *rectangle, uint32_t dimensions);

typedef enum { WD_CONTINUOUS, WD_ON_DEMAND } wd_delivery;
typedef enum { WD_OUTSIDER, WD_WAITING, WD_SUBSCRIBER, WD_PUBLISHER } wd_role;

/* One atomic's membership of one field. Keep it in the state, of a type with .replies = true. Zero is an outsider. */
typedef struct {
    /* Read these freely. */
    wd_role role;
    wd_shape shape;
    wd_rectangle window; /* what its copy covers: the last interest that the keeper confirmed */

    uint32_t port, epoch;
    wd_array elements, trailer;
} wd_shared;

/* Requests, in init or a transition. The keeper's answers arrive as inputs. `port` is the output to the keeper. */

/* It starts as zeros, and its creator as a publisher with no interest. */
void wd_shared_create(wd_context *ctx, wd_shared *field, uint32_t port, const wd_shape *shape);
/* The field need not exist yet. An interest of NULL is none. */
void wd_shared_join(wd_context *ctx, wd_shared *field, uint32_t port, const wd_rectangle *interest,
                    wd_delivery delivery);
/* The answer brings the whole new window up to date. */
void wd_shared_set_interest(wd_context *ctx, const wd_shared *field, const wd_rectangle *interest,
                            wd_delivery delivery);
/* Asks for what has changed in its window. */
void wd_shared_fetch(wd_context *ctx, const wd_shared *field);
/* A subscriber asks to be a publisher too. */
void wd_shared_publish(wd_context *ctx, const wd_shared *field);
/* Returns the rectangle's elements, packed, to fill in before the next request. Its own copy changes as anybody's
 * does, when the keeper sends the change back. */
void *wd_shared_write(wd_context *ctx, const wd_shared *field, const wd_rectangle *rectangle);
void wd_shared_write_trailer(wd_context *ctx, const wd_shared *field, const void *trailer, size_t size);
/* Frees its copy at once. */
void wd_shared_resign(wd_context *ctx, wd_shared *field);
/* A publisher resigns, and the field goes when its last member has. */
void wd_shared_destroy(wd_context *ctx, wd_shared *field);

typedef enum {
    WD_SHARED_NOTHING,        /* a message for a membership that it has given up */
    WD_SHARED_JOINED,         /* or created: `shape` and the copy are there */
    WD_SHARED_ALREADY_EXISTS, /* its creation failed, and it is an outsider again */
    WD_SHARED_UPDATED,        /* the copy, the window or the trailer has changed */
    WD_SHARED_NOTICE,         /* on demand: there is something to fetch */
    WD_SHARED_PUBLISHING,     /* it may write from now on */
    WD_SHARED_NEW_PUBLISHER,  /* to the earlier publishers */
    WD_SHARED_CLOSING,        /* a publisher wants it destroyed */
    WD_SHARED_DESTROYED,      /* to that publisher */
} wd_shared_news;

typedef struct {
    wd_shared_news news;
    const wd_rectangle *changed; /* inside the window; they may overlap, and last as long as the message */
    size_t changed_count;
    uint32_t member; /* the keeper's number for whoever caused it */
} wd_shared_event;

/* Give it every message from the keeper. */
wd_shared_event wd_shared_receive(wd_context *ctx, wd_shared *field, const wd_message *message);

/* An element of its copy, which must lie in the window. The rest of the window's row follows it. The window's first
 * element starts the whole copy, packed. Like any container's, the pointer lasts until the copy next changes. */
const void *wd_shared_at(wd_context *ctx, const wd_shared *field, const uint32_t *position);
/* NULL if it is empty. */
const void *wd_shared_trailer(wd_context *ctx, const wd_shared *field, size_t *size);

/* A keeper holds one field, and has its name. It couples itself to every atomic beside it that has an input and an
 * output of that name, numbering them in Select order. Others can be coupled to in[n] and from out[n], for a free n. */
typedef struct {
    wd_time delay; /* each way, on the couplings that it makes */
    /* Other federates that have members, as in "ground, view[4]": one each, unless a number says how many. They are
     * numbered after those beside it. See docs/federation.md. */
    const char *guests;
} wd_keeper;

extern const wd_atomic wd_keeper_type;

/* Stands, under the field's name, for a keeper in another federate. It couples the members beside it to the root. */
typedef struct {
    const char *guest; /* this federate's name among that keeper's guests */
    wd_time delay;     /* on the way to the keeper, whose own delay applies on the way back */
} wd_remote_keeper;

extern const wd_atomic wd_remote_keeper_type;

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
