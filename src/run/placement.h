/* Finds every atomic's rank, by the method that was asked for. `memory` is one rank's budget. */
#pragma once

#include "partition/machine.h"
#include "partition/workload.h"
#include "run/config.h"
#include "runtime/ownership.h"

/* Collective. Placing and counting the atomics of a huge model takes long, so this refuses one that cannot fit. */
bool model_may_fit(struct job *job, size_t budget);

void placement_protect_inputs(struct job *job, struct placement_config placement);

/* Binds the ranks, and finds every place's rank. Collective. NULL after a problem. */
struct ownership *place_atomics(struct job *job, struct placement_config placement, size_t memory);

/* Places the atomics on a machine that need not be this one, and leaves the workload for the caller to measure and
 * free. Only for a single process. NULL after a problem. */
uint32_t *place_on_paper(struct job *job, struct placement_config placement, size_t memory,
                         const struct machine *machine, struct workload *workload);
