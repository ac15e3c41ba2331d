/* The atomics that one rank owns, and a directory of where every atomic is. */
#pragma once

#include "runtime/atomic.h"
#include "runtime/ownership.h"

/* An address is an atomic's offset in the population, in units of ATOMIC_ALIGNMENT, or its rank with this bit. */
#define ADDRESS_REMOTE (UINT32_C(1) << 31)
#define MAX_POPULATION_BYTES ((size_t)ADDRESS_REMOTE * ATOMIC_ALIGNMENT)

enum { PAGE_BITS = 8, PAGE_PLACES = 1 << PAGE_BITS };
#define PAGE_IRREGULAR UINT32_MAX
#define STEP_UNEVEN UINT32_MAX

/* Most pages of places have evenly spaced addresses, which keeps the directory in cache. */
struct directory_page {
    uint32_t first; /* an address, or in an irregular page a position in `ranks` */
    uint32_t step;
};

enum { STRETCH_PLACES = 64 };

/* Within an irregular page: finds this rank's atomics by counting, in a sixteenth of the space of their addresses. */
struct directory_stretch {
    uint64_t owned; /* a bit for each place */
    uint32_t first; /* an address, or with STEP_UNEVEN a position in `uneven` */
    uint32_t step;
};

struct population {
    const struct model *model;
    struct behaviour *behaviours; /* by kind */
    char *atomics;
    size_t size, count;
    size_t last_prefetched; /* an offset in the mean atomic */
    struct directory_page *pages;
    struct directory_stretch *stretches; /* NULL if no page is irregular */
    VECTOR(uint32_t) uneven;             /* the addresses in stretches whose atomics differ in size */
    const uint32_t *ranks; /* the owners in irregular pages: the ownership's list, or else `listed_ranks` */
    VECTOR(uint32_t) listed_ranks;
    const struct ownership *ownership;
    uint32_t rank;
    bool is_observed; /* an observer or a sampler must find every message of some atomic in its bag */
};

/* The ownership must outlast the population; NULL puts all atomics on this rank. Takes no memory for them yet. */
void population_plan(struct population *population, const struct model *model, const struct ownership *ownership,
                     uint32_t rank);
/* Creates the atomics, with zeroed state. */
void population_fill(struct population *population);
void population_free(struct population *population);
size_t population_bytes(const struct population *population);

ALWAYS_INLINE uint32_t population_address(const struct population *population, uint32_t place) {
    const struct directory_page page = population->pages[place >> PAGE_BITS];
    const uint32_t offset = place & (PAGE_PLACES - 1);
    if (LIKELY(page.step != PAGE_IRREGULAR))
        return page.first + offset * page.step;
    const struct directory_stretch *stretch = &population->stretches[place / STRETCH_PLACES];
    const uint64_t bit = UINT64_C(1) << place % STRETCH_PLACES;
    if (!(stretch->owned & bit))
        return ADDRESS_REMOTE | population->ranks[page.first + offset];
    const uint32_t before = (uint32_t)__builtin_popcountll(stretch->owned & (bit - 1));
    return stretch->step == STEP_UNEVEN ? population->uneven.items[stretch->first + before]
                                        : stretch->first + before * stretch->step;
}

ALWAYS_INLINE struct atomic *population_at(const struct population *population, uint32_t address) {
    return (struct atomic *)(population->atomics + (size_t)address * ATOMIC_ALIGNMENT);
}

static inline uint32_t population_address_of(const struct population *population, const struct atomic *atomic) {
    return (uint32_t)((size_t)((const char *)atomic - population->atomics) / ATOMIC_ALIGNMENT);
}

/* For a walk in order of place, in which the processor fetches the rest by itself. */
ALWAYS_INLINE void population_prefetch_head(const struct atomic *atomic) {
    __builtin_prefetch(atomic);
    __builtin_prefetch(&atomic->progress);
}

/* Up to three cache lines. One that is not needed costs as much as one that is. */
ALWAYS_INLINE void population_prefetch(const struct population *population, const struct atomic *atomic) {
    population_prefetch_head(atomic);
    __builtin_prefetch((const char *)atomic + population->last_prefetched);
}

/* NULL if another rank owns it. */
static inline struct atomic *population_find(const struct population *population, uint32_t place) {
    const uint32_t address = population_address(population, place);
    return address & ADDRESS_REMOTE ? NULL : population_at(population, address);
}

static inline struct atomic *population_after(const struct population *population, const struct atomic *atomic) {
    const size_t offset =
        atomic ? (size_t)((const char *)atomic - population->atomics) + behaviour_atomic_size(atomic->behaviour) : 0;
    return offset < population->size ? (struct atomic *)(population->atomics + offset) : NULL;
}

/* In Select order. */
#define FOR_EACH_ATOMIC(name, population)                                                                              \
    for (struct atomic * (name) = population_after(population, NULL); name; (name) = population_after(population, name))
