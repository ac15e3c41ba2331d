/* Many models consist of arrays whose elements are coupled by their indices, as heater[i] is to room[i]. Blocks would
 * put each array on other ranks, and cut all those couplings. Slices give every rank the same part of each array,
 * which also balances the load if the arrays differ in their work. */
#pragma once

#include "model/model.h"
#include "runtime/ownership.h"

/* Empty unless the model has a few long arrays, and at least two. Select groups stay whole. */
range_list partition_slices(const struct model *model, uint32_t ranks);
/* If the ranges are the slices for so many ranks: those, with each rank's cut into `factor` thinner ones. Else empty.
 */
range_list partition_thinner_slices(const struct model *model, const range_list *ranges, uint32_t ranks,
                                    uint32_t factor);
