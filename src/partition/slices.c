#include "partition/slices.h"

#include "partition/simple.h"

/* The search for arrays goes in ever longer steps, but of no more than one in so many of the atomics. So it finds all
 * large arrays, and the small ones that follow those closely. */
enum { LEAST_STEPS = 256 };
/* With more, the model consists of many parts that are better dealt whole. */
enum { MOST_ARRAYS = 256 };
/* A shorter array could not be cut evenly. The arrays within its elements are sliced instead. */
enum { LEAST_ELEMENTS_FOR_A_RANK = 8 };

struct placed_array {
    struct place_span span; /* empty if there is no such array */
    uint32_t elements;
};

/* The outermost array around the place that is long enough to slice. */
static struct placed_array find_array(struct cursor *cursor, uint32_t place, uint32_t ranks) {
    const struct frame *parent = cursor_seek(cursor, place);
    for (const struct frame *frame = cursor->frames; frame <= parent && !frame->group.coupled; frame++) {
        const struct component *component = frame->child.component;
        if (component->elements / LEAST_ELEMENTS_FOR_A_RANK < ranks)
            continue;
        const uint32_t first = frame->first_place + component->first_place;
        const uint32_t atomics = component->elements * (component->coupled ? component->coupled->atomics : 1);
        return (struct placed_array){{first, first + atomics}, component->elements};
    }
    return (struct placed_array){0};
}

range_list partition_slices(const struct model *model, uint32_t ranks) {
    const uint32_t atomics = model->root->atomics;
    struct cursor cursor = cursor_new(model);
    range_list ranges = {0};
    ranges_append(&ranges, 0, 0);
    uint32_t dealt = 0;
    size_t arrays = 0;
    for (uint32_t place = 0; place < atomics && arrays <= MOST_ARRAYS;) {
        const struct placed_array array = find_array(&cursor, place, ranks);
        if (array.elements == 0) {
            place += 1 + MIN(place - dealt, atomics / LEAST_STEPS);
            continue;
        }
        partition_deal_gap(model, &cursor, (struct place_span){dealt, array.span.first}, ranks, &ranges);
        partition_deal_span(model, &cursor, array.span, (array.span.end - array.span.first) / array.elements, ranks,
                            &ranges);
        place = dealt = array.span.end;
        arrays++;
    }
    partition_deal_gap(model, &cursor, (struct place_span){dealt, atomics}, ranks, &ranges);
    cursor_free(&cursor);
    if (arrays < 2 || arrays > MOST_ARRAYS)
        VECTOR_FREE(ranges);
    return ranges;
}

static bool are_slices(const struct model *model, const range_list *ranges, uint32_t ranks) {
    const range_list slices = partition_slices(model, ranks);
    const bool are_same =
        slices.count == ranges->count && memcmp(slices.items, ranges->items, slices.count * sizeof *slices.items) == 0;
    free(slices.items);
    return are_same;
}

range_list partition_thinner_slices(const struct model *model, const range_list *ranges, uint32_t ranks,
                                    uint32_t factor) {
    range_list thinner = {0};
    if (!are_slices(model, ranges, ranks))
        return thinner;
    struct cursor cursor = cursor_new(model);
    for (size_t i = 0; i < ranges->count; i++) {
        const struct owned_range range = ranges->items[i];
        const uint64_t length = ranges_end(ranges, i, model->root->atomics) - range.first;
        for (uint32_t part = 0; part < factor; part++) {
            const uint32_t border = range.first + (uint32_t)(length * part / factor);
            ranges_append(&thinner, partition_unit_at(model, &cursor, border).first, range.rank * factor + part);
        }
    }
    cursor_free(&cursor);
    return thinner;
}
