/* Tries a few partitions and keeps the one that should run fastest. */
#pragma once

#include "partition/machine.h"
#include "partition/workload.h"

/* Every place's rank. Select groups stay whole. */
uint32_t *partition_automatically(const struct workload *workload, const struct machine *machine);
/* The same without Scotch, and with no regard to lookahead or to which ranks share a node. */
uint32_t *partition_quickly(const struct workload *workload, const struct machine *machine);
