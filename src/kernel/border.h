/* Follows a rank's couplings from some of its atomics, one layer at a time. */
#pragma once

#include "runtime/population.h"

/* Atomics of one rank, in the order in which they were added. */
struct address_set {
    VECTOR(uint32_t) list;
    uint64_t *bits; /* one for each address; NULL until address_set_init */
};

void address_set_init(struct address_set *set, const struct population *population);
void address_set_add(struct address_set *set, uint32_t address);
/* Keeps only the first so many. */
void address_set_truncate(struct address_set *set, size_t count);
void address_set_free(struct address_set *set);

static inline bool address_set_has(const struct address_set *set, uint32_t address) {
    return set->bits[address / 64] >> address % 64 & 1;
}

struct border_request {
    const struct beacons *beacons;    /* a rollback seldom spreads from one whose firings wait until they are certain */
    const uint32_t *sources, *wanted; /* the first layer; and what the border must hold */
    size_t source_count, wanted_count;
    size_t most_atomics, most_depth;
    size_t ample_atomics; /* further layers are added while it has no more than these */
};

struct border {
    struct address_set atomics; /* by layer */
    VECTOR(size_t) layer_ends;
    size_t needed_layers; /* to hold the sources and all that is wanted */
    bool is_complete;     /* it does hold those */
    bool is_closed;       /* no coupling leads out of it */
};

struct border border_grow(const struct population *population, struct border_request request);
void border_free(struct border *border);
