/* Which rank owns each atomic. Most partitions are a formula or a few ranges of places, and then take next to no
 * memory. Only the others need a list of all places. */
#pragma once

#include "base/memory.h"

/* The places from `first` up to the first of the next range. */
struct owned_range {
    uint32_t first, rank;
};

/* In order of places, from place 0. None is empty, and neighbours differ in rank. */
typedef VECTOR(struct owned_range) range_list;

/* Gives the places from `first` on to `rank`. `first` must not lie before the last range. */
void ranges_append(range_list *ranges, uint32_t first, uint32_t rank);
range_list ranges_of_list(const uint32_t *owners, uint32_t places);
void ranges_fill_list(const range_list *ranges, uint32_t places, uint32_t *owners);
/* The position of the range that holds the place. */
size_t ranges_find(const range_list *ranges, uint32_t place);
/* Whether they take much less memory than a list, the directory of each rank included. */
bool ranges_are_few(size_t count, uint32_t places, uint32_t ranks);

static inline uint32_t ranges_end(const range_list *ranges, size_t position, uint32_t places) {
    return position + 1 < ranges->count ? ranges->items[position + 1].first : places;
}

struct ownership {
    enum ownership_form { OWNED_IN_RANGES, OWNED_IN_TURN, OWNED_BY_LIST } form;
    uint32_t places;
    uint32_t ranks; /* the working ones, which are the first of the job's; any others own nothing */
    range_list ranges;
    const uint32_t *list; /* by place */
    /* Frees the list, which may lie in memory that several ranks share. */
    void (*release)(void *holder);
    void *holder;
};

/* Takes over the ranges, and turns them into a list unless they are few. */
struct ownership *ownership_of_ranges(range_list ranges, uint32_t places, uint32_t ranks);
/* Place p goes to rank p modulo `ranks`. */
struct ownership *ownership_in_turn(uint32_t places, uint32_t ranks);
struct ownership *ownership_of_list(const uint32_t *list, uint32_t places, uint32_t ranks,
                                    void (*release)(void *holder), void *holder);
/* It may be NULL. */
void ownership_free(struct ownership *ownership);

struct place_span {
    uint32_t first, end;
};

uint32_t ownership_rank(const struct ownership *ownership, uint32_t place);
/* The first places in a row that the rank owns, from `place` on. Both ends are `places` if it owns no more. */
struct place_span ownership_next(const struct ownership *ownership, uint32_t rank, uint32_t place);
/* Whether one rank owns them all. */
bool ownership_is_undivided(const struct ownership *ownership, struct place_span span);
