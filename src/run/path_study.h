/* The sequential runs that find a model's critical path. */
#pragma once

#include "analysis/critical_path.h"
#include "run/config.h"

/* Costs and lengths are in picoseconds, so that sums of given ones are exact. */
#define PICOSECONDS_IN_A_SECOND 1e12

struct path_study {
    double cost;    /* of every transition; if 0, the placement's profile has them, or else a plain run is timed */
    uint32_t ranks; /* to place the atomics on, on paper; or 0 */
    double latency; /* of a message between those */
    struct placement_config placement;
};

struct path_findings {
    uint64_t transitions;
    struct path_lengths lengths;
};

/* Only for a single process. False after a problem. */
bool study_critical_path(struct job *job, const struct path_study *study, struct path_findings *findings);
