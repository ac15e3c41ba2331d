#pragma once

#include <warpdevs.h>

/* On each island, a dealer deals a few cards to its players at every tick, with no delay. Which player gets which card
 * depends on all that the dealer has heard from other islands, so a straggler changes the deal. */
extern const wd_model dealers_model;
