#pragma once

#include <warpdevs.h>

/* Models that strain one feature each. */
extern const wd_model gossip_model, chain_model, flood_model, nested_model;
/* Models as users write them. */
extern const wd_model life_model, ring_model, epidemic_model, gates_model, phones_model, roads_model, neurons_model,
    market_model;
