#include "runtime/ownership.h"

#include <assert.h>

/* A range that ends inside a page of a rank's directory makes it list the whole page. */
enum { LEAST_PLACES_FOR_A_RANGE = 1024, ALWAYS_FEW_RANGES = 256 };

void ranges_append(range_list *ranges, uint32_t first, uint32_t rank) {
    assert((ranges->count > 0 ? first >= VECTOR_LAST(*ranges).first : first == 0) && "ranges come in order");
    if (ranges->count > 0 && VECTOR_LAST(*ranges).first == first)
        ranges->count--;
    if (ranges->count == 0 || VECTOR_LAST(*ranges).rank != rank)
        VECTOR_PUSH(*ranges) = (struct owned_range){first, rank};
}

range_list ranges_of_list(const uint32_t *owners, uint32_t places) {
    range_list ranges = {0};
    ranges_append(&ranges, 0, 0);
    for (uint32_t place = 0; place < places; place++)
        ranges_append(&ranges, place, owners[place]);
    return ranges;
}

void ranges_fill_list(const range_list *ranges, uint32_t places, uint32_t *owners) {
    for (size_t i = 0; i < ranges->count; i++)
        for (uint32_t place = ranges->items[i].first; place < ranges_end(ranges, i, places); place++)
            owners[place] = ranges->items[i].rank;
}

bool ranges_are_few(size_t count, uint32_t places, uint32_t ranks) {
    return count <= (size_t)ranks + ALWAYS_FEW_RANGES + places / LEAST_PLACES_FOR_A_RANGE;
}

static struct ownership *ownership_new(struct ownership ownership) {
    return memcpy(allocate(sizeof ownership), &ownership, sizeof ownership);
}

struct ownership *ownership_of_ranges(range_list ranges, uint32_t places, uint32_t ranks) {
    if (ranges_are_few(ranges.count, places, ranks))
        return ownership_new((struct ownership){OWNED_IN_RANGES, places, ranks, ranges});
    uint32_t *list = allocate(places * sizeof *list);
    ranges_fill_list(&ranges, places, list);
    free(ranges.items);
    return ownership_of_list(list, places, ranks, free, list);
}

struct ownership *ownership_in_turn(uint32_t places, uint32_t ranks) {
    return ownership_new((struct ownership){OWNED_IN_TURN, places, ranks});
}

struct ownership *ownership_of_list(const uint32_t *list, uint32_t places, uint32_t ranks,
                                    void (*release)(void *holder), void *holder) {
    return ownership_new(
        (struct ownership){OWNED_BY_LIST, places, ranks, .list = list, .release = release, .holder = holder});
}

void ownership_free(struct ownership *ownership) {
    if (!ownership)
        return;
    if (ownership->release)
        ownership->release(ownership->holder);
    free(ownership->ranges.items);
    free(ownership);
}

size_t ranges_find(const range_list *ranges, uint32_t place) {
    size_t first = 0;
    for (size_t end = ranges->count; end - first > 1;) {
        const size_t middle = first + (end - first) / 2;
        if (ranges->items[middle].first <= place)
            first = middle;
        else
            end = middle;
    }
    return first;
}

uint32_t ownership_rank(const struct ownership *ownership, uint32_t place) {
    if (ownership->form == OWNED_IN_RANGES)
        return ownership->ranges.items[ranges_find(&ownership->ranges, place)].rank;
    return ownership->form == OWNED_IN_TURN ? place % ownership->ranks : ownership->list[place];
}

static struct place_span next_in_ranges(const struct ownership *ownership, uint32_t rank, uint32_t place) {
    const range_list *ranges = &ownership->ranges;
    for (size_t i = ranges_find(ranges, place); i < ranges->count; i++)
        if (ranges->items[i].rank == rank)
            return (struct place_span){MAX(place, ranges->items[i].first), ranges_end(ranges, i, ownership->places)};
    return (struct place_span){ownership->places, ownership->places};
}

static struct place_span next_in_turn(const struct ownership *ownership, uint32_t rank, uint32_t place) {
    const uint32_t first = place + (rank + ownership->ranks - place % ownership->ranks) % ownership->ranks;
    return (struct place_span){MIN(first, ownership->places), MIN(first + 1, ownership->places)};
}

static struct place_span next_in_list(const struct ownership *ownership, uint32_t rank, uint32_t place) {
    while (place < ownership->places && ownership->list[place] != rank)
        place++;
    uint32_t end = place;
    while (end < ownership->places && ownership->list[end] == rank)
        end++;
    return (struct place_span){place, end};
}

struct place_span ownership_next(const struct ownership *ownership, uint32_t rank, uint32_t place) {
    if (place >= ownership->places || rank >= ownership->ranks)
        return (struct place_span){ownership->places, ownership->places};
    if (ownership->form == OWNED_IN_RANGES)
        return next_in_ranges(ownership, rank, place);
    return ownership->form == OWNED_IN_TURN ? next_in_turn(ownership, rank, place)
                                            : next_in_list(ownership, rank, place);
}

bool ownership_is_undivided(const struct ownership *ownership, struct place_span span) {
    if (ownership->form == OWNED_IN_RANGES)
        return ranges_end(&ownership->ranges, ranges_find(&ownership->ranges, span.first), ownership->places) >=
               span.end;
    for (uint32_t place = span.first + 1; place < span.end; place++)
        if (ownership_rank(ownership, place) != ownership_rank(ownership, span.first))
            return false;
    return true;
}
