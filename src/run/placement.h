/* Turns --partition and --profile into every atomic's rank. */
#pragma once

#include "cli/command.h"
#include "partition/machine.h"
#include "partition/workload.h"
#include "run/crash_guard.h"

#define PLACEMENT_METHODS "auto (default), profile (auto after a short run), block, scatter, or a partition file"

struct placement {
    const char *method, *profile_path; /* the options, or NULL */
    size_t memory;                     /* of one rank */
    struct crash_guard *guard;         /* for a profiling run */
};

/* Collective. Placing and counting the atomics of a huge model takes long, so this refuses one that cannot fit. */
bool model_may_fit(struct invocation *invocation, size_t budget);

/* Binds the ranks, and finds every place's rank; NULL on a single rank. Collective. False after a problem. */
bool place_atomics(struct invocation *invocation, struct placement placement, uint32_t **owners);

/* The --ranks for place_on_paper. Leaves `ranks` alone if the text is NULL. */
bool read_paper_ranks(struct invocation *invocation, const char *text, uint32_t *ranks);
/* Places the atomics on a machine that need not be this one, and leaves the workload for the caller to measure and
 * free. Only for a single process. NULL after a problem. */
uint32_t *place_on_paper(struct invocation *invocation, struct placement placement, const struct machine *machine,
                         struct workload *workload);
