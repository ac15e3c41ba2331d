/* One running atomic model. */
#pragma once

#include "model/model.h"

#include <stdalign.h>

enum { ATOMIC_ALIGNMENT = 16 };

/* What the atomics of one kind do. It begins as wd_behaviour_head does, for
 * the calls that are inlined into a model. */
struct behaviour {
    const void *parameters;
    wd_time (*time_advance)(wd_context *ctx, const void *state);
    void (*output)(wd_context *ctx, const void *state);
    void (*internal)(wd_context *ctx, void *state);
    void (*external)(wd_context *ctx, void *state, const wd_message *input);
    size_t saved_size;   /* of the progress and the state together */
    size_t direct_ports; /* how many output ports lead straight to the engine: all, or none if it is observed */
    const struct interface *interface;
    void (*init)(wd_context *ctx, void *state);
    const wd_atomic *type;
    /* Each is NULL unless the type has one. */
    void (*external_bag)(wd_context *ctx, void *state, const wd_message *bag, size_t count);
    void (*confluent)(wd_context *ctx, void *state, const wd_message *bag, size_t count);
    const struct wd_lockstep *lockstep;
    /* See observer.h and sampler.h. */
    void (*observed_route)(wd_context *ctx, const wd_message *output, wd_time delay);
    const struct sampled_kind *sampled;
    uint32_t kind; /* its number among the model's */
};

/* Our part of the state: saved and restored with the model's. */
struct progress {
    wd_time last, next;  /* the ticks of the last transition and of the next firing */
    uint64_t next_order; /* the rest of the next firing's stamp */
    uint64_t draws;      /* the random stream's counter */
    uint64_t sent;       /* delayed messages */
    uint64_t digest;
};

/* It begins as wd_atomic_head does. */
struct atomic {
    const struct behaviour *behaviour;
    uint32_t index, place;
    const struct port_routes *routes;
    uint64_t stream; /* the random stream's key */
    wd_time queued;  /* the tick of a firing that is known to be in the event queue */
    union {
        uint64_t history;    /* the position of its newest record in the undo log */
        uint64_t last_order; /* in the interior, which has no records: of its last speculative transition's stamp */
    };
    struct blocks *blocks;
    uint32_t cancelled : 28; /* its tombstones and queued anti-messages */
    uint32_t is_parallel : 1;
    uint32_t has_unsorted_bag : 1;
    uint32_t is_interior : 1;
    uint32_t has_outgrown_journal : 1; /* its containers are too large to copy */
    uint32_t group;                    /* its Select group, counted from 1 */
    struct progress progress;
    alignas(ATOMIC_ALIGNMENT) char state[];
};

struct behaviour behaviour_of(const struct atomic_kind *kind);

static inline size_t behaviour_atomic_size(const struct behaviour *behaviour) {
    return offsetof(struct atomic, progress) + behaviour->saved_size;
}

/* Makes it as it is before init: passive, with a zeroed state and no past. */
static inline void atomic_clear(struct atomic *atomic) {
    atomic->queued = WD_NEVER;
    atomic->history = 0;
    atomic->blocks = NULL;
    atomic->cancelled = atomic->has_unsorted_bag = atomic->is_interior = atomic->has_outgrown_journal = 0;
    atomic->progress = (struct progress){.next = WD_NEVER};
    memset(atomic->state, 0, atomic->behaviour->saved_size - sizeof atomic->progress);
}

/* The progress, and the state that follows it. */
static inline char *atomic_saved_bytes(struct atomic *atomic) {
    return (char *)atomic + offsetof(struct atomic, progress);
}
