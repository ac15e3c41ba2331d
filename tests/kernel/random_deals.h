/* Deals the atomics of the tests' random models to ranks. */
#pragma once

#include "model/model.h"
#include "runtime/ownership.h"

bool is_crowd(const struct model *model);
struct ownership *deal_at_random(const struct model *model, uint32_t ranks, uint64_t seed);
/* A cluster_dealer. */
struct ownership *redeal(const struct model *model, uint32_t most_ranks, uint64_t draw);
