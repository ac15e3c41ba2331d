#pragma once

#include <warpdevs.h>

extern const wd_model gossip_model, life_model, chain_model, flood_model, nested_model;
