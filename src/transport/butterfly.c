#include "transport/butterfly.h"

#include <assert.h>

/* Adds the stages along one line of the grid, whose ranks lie `stride` apart. */
static void plan_line(struct butterfly *butterfly, uint32_t length, uint32_t stride) {
    const uint32_t position = butterfly->rank / stride % length;
    const uint32_t first_rank = butterfly->rank - position * stride;
    for (uint32_t span = 1; span < length; span *= 2)
        butterfly->stages[butterfly->stage_count++] =
            (struct stage){first_rank + (position + span) % length * stride, span, length};
}

struct butterfly butterfly_plan(uint32_t rank, uint32_t ranks, uint32_t row_length) {
    assert(ranks % row_length == 0);
    struct butterfly butterfly = {rank, row_length};
    plan_line(&butterfly, row_length, 1);
    butterfly.row_stages = butterfly.stage_count;
    plan_line(&butterfly, ranks / row_length, row_length);
    return butterfly;
}

/* Each stage clears one bit of the distance, the lowest first. */
static uint32_t first_stage_along(uint32_t from, uint32_t to, uint32_t length) {
    return (uint32_t)__builtin_ctz(to > from ? to - from : to + length - from);
}

uint32_t butterfly_stage_toward(const struct butterfly *butterfly, uint32_t to) {
    const uint32_t from = butterfly->rank;
    const uint32_t row = butterfly->row_length;
    assert(to != from);
    if (from % row != to % row)
        return first_stage_along(from % row, to % row, row);
    const uint32_t first = butterfly->row_stages;
    return first + first_stage_along(from / row, to / row, butterfly->stages[first].line_length);
}
