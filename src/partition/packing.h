/* Balances loads, with no regard to the traffic between them. */
#pragma once

#include <stdint.h>

/* Heavy items go first, each to the emptiest rank; the others fill the ranks up in their own order. Returns the
 * imbalance. `owners` may be NULL. */
double pack_by_load(const float *loads, uint32_t count, uint32_t ranks, uint32_t *owners);
/* Lowers the loads that exceed a rank's share to that share, so that the other ranks are balanced among themselves. */
void cap_loads(float *loads, uint32_t count, uint32_t ranks);
