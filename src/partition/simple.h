/* Partitions that ignore the couplings. Each keeps Select groups whole. */
#pragma once

#include "model/cursor.h"
#include "runtime/ownership.h"

range_list partition_block(const struct model *model, uint32_t ranks);
range_list partition_scatter(const struct model *model, uint32_t ranks);
/* The places that must stay on one rank with this one: its Select group, or else itself. */
struct place_span partition_unit_at(const struct model *model, struct cursor *cursor, uint32_t place);
/* Extends a partition by an equal stretch of the span for each rank. It cuts only at multiples of `step` places. */
void partition_deal_span(const struct model *model, struct cursor *cursor, struct place_span span, uint32_t step,
                         uint32_t ranks, range_list *ranges);
/* The same for what lies between a model's large parts. A few atomics stay with the place before them. */
void partition_deal_gap(const struct model *model, struct cursor *cursor, struct place_span gap, uint32_t ranks,
                        range_list *ranges);
/* Adds a line to `notices` if Select groups leave ranks with nothing to do. */
void partition_note_idle_ranks(const struct model *model, const range_list *ranges, uint32_t ranks, bytes *notices);
