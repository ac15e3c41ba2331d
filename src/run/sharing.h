/* Gives all ranks a partition that the first has worked out. */
#pragma once

#include "runtime/ownership.h"
#include "transport/world.h"

/* Collective, and so is freeing the result. Only the first rank's ranges count. Unless they are few, they become a list
 * that each node holds once. `ranks` is how many ranks they are for, and is the same on all. */
struct ownership *share_ranges(const struct world *world, const range_list *ranges, uint32_t places, uint32_t ranks);
