#include "partition/simple.h"

struct place_span partition_unit_at(const struct model *model, struct cursor *cursor, uint32_t place) {
    if (model->root->holds_select_function) {
        const struct select_group group = cursor_seek(cursor, place)->group;
        if (group.coupled)
            return (struct place_span){group.first_place, group.first_place + group.coupled->atomics};
    }
    return (struct place_span){place, place + 1};
}

range_list partition_block(const struct model *model, uint32_t ranks) {
    const uint32_t atomics = model->root->atomics;
    struct cursor cursor = cursor_new(model);
    range_list ranges = {0};
    ranges_append(&ranges, 0, 0);
    for (uint32_t rank = 1; rank < ranks; rank++) {
        const uint32_t border = (uint32_t)(((uint64_t)rank * atomics + ranks - 1) / ranks);
        if (border == atomics)
            break;
        /* A group that lies across the border goes to the side that has its middle. */
        const struct place_span unit = partition_unit_at(model, &cursor, border);
        const uint32_t first = unit.first + (unit.end - unit.first) / 2 >= border ? unit.first : unit.end;
        if (first < atomics)
            ranges_append(&ranges, first, rank);
    }
    cursor_free(&cursor);
    return ranges;
}

range_list partition_scatter(const struct model *model, uint32_t ranks) {
    struct cursor cursor = cursor_new(model);
    range_list ranges = {0};
    ranges_append(&ranges, 0, 0);
    for (uint32_t place = 0, unit = 0; place < model->root->atomics; unit++) {
        ranges_append(&ranges, place, unit % ranks);
        place = partition_unit_at(model, &cursor, place).end;
    }
    cursor_free(&cursor);
    return ranges;
}

void partition_deal_span(const struct model *model, struct cursor *cursor, struct place_span span, uint32_t step,
                         uint32_t ranks, range_list *ranges) {
    const uint64_t steps = (span.end - span.first) / step;
    for (uint32_t rank = 0; rank < ranks; rank++) {
        const uint32_t border = span.first + (uint32_t)(steps * rank / ranks) * step;
        ranges_append(ranges, partition_unit_at(model, cursor, border).first, rank);
    }
}

void partition_deal_gap(const struct model *model, struct cursor *cursor, struct place_span gap, uint32_t ranks,
                        range_list *ranges) {
    static const double SLIGHT_SHARE = 0.02; /* of a rank's atomics */
    if (gap.end - gap.first > SLIGHT_SHARE * model->root->atomics / ranks)
        partition_deal_span(model, cursor, gap, 1, ranks, ranges);
}

void partition_note_idle_ranks(const struct model *model, const range_list *ranges, uint32_t ranks, bytes *notices) {
    if (!model->root->holds_select_function)
        return;
    bool *used = allocate_zeroed(ranks, sizeof *used);
    uint32_t idle = ranks;
    for (size_t i = 0; i < ranges->count; i++) {
        idle -= !used[ranges->items[i].rank];
        used[ranges->items[i].rank] = true;
    }
    free(used);
    if (idle > ranks - MIN(ranks, model->root->atomics))
        bytes_printf(notices, "%u of %u ranks are idle: a coupled model with a Select function stays on one rank\n",
                     idle, ranks);
}
