/* Finds every atomic's rank, by the method that was asked for. `memory` is one rank's budget. */
#pragma once

#include "partition/dealing.h"
#include "partition/machine.h"
#include "partition/workload.h"
#include "run/config.h"
#include "runtime/ownership.h"

/* Collective. Placing and counting the atomics of a huge model takes long, so this refuses one that cannot fit. */
bool model_may_fit(struct job *job, size_t budget);

void placement_protect_inputs(struct job *job, struct placement_config placement);

struct placed {
    struct ownership *ownership; /* NULL after a problem */
    bool may_move;               /* the method is auto, on several ranks */

    /* On the first rank, if they may move. */
    struct partition plan, start; /* for all ranks that it can use, and where the atomics are at first */
    bool starts_alone;
    struct machine machine;
    bool is_quick; /* the plan was made without Scotch, which would have held up the start */
};

/* Collective. Binds the ranks, and finds every place's rank. */
struct placed place_atomics(struct job *job, struct placement_config placement, size_t memory);
/* On the first rank: replaces a quick plan by a partition of the graph, if that can be had. */
void placed_map(struct placed *placed, const struct job *job, size_t memory);

/* Places the atomics on a machine that need not be this one, and leaves the workload for the caller to measure and
 * free. Only for a single process. NULL after a problem. */
uint32_t *place_on_paper(struct job *job, struct placement_config placement, size_t memory,
                         const struct machine *machine, struct workload *workload);
