/* Partitions that ignore the couplings. Each returns every place's rank, and keeps Select groups whole. */
#pragma once

#include "model/model.h"

uint32_t *partition_block(const struct model *model, uint32_t ranks);
uint32_t *partition_scatter(const struct model *model, uint32_t ranks);
/* Adds a line to `notices` if Select groups leave ranks with nothing to do. */
void partition_note_idle_ranks(const struct model *model, const uint32_t *owners, uint32_t ranks, bytes *notices);
