/* How good a partition is. */
#pragma once

#include "partition/machine.h"
#include "partition/workload.h"

/* A figure for all links, and for those that leave a domain of each level. The cut is that of LEVEL_RANK. */
struct crossings {
    double total, leaving[LEVELS];
};

struct quality {
    double *loads; /* by rank */
    uint32_t *atomics;
    double imbalance;          /* by how much the largest load exceeds the mean, as a fraction of it */
    struct crossings paths;    /* of couplings */
    struct crossings traffic;  /* by the profile, or else the hints */
    struct crossings cut_cost; /* the same, weighted by delay */
    wd_time least_delay;       /* that is declared across the cut */
};

struct quality quality_measure(const struct workload *workload, const struct machine *machine, const uint32_t *owners);
void quality_free(struct quality *quality);
