/* What a sweep is asked to do. Texts must outlast it. */
#pragma once

#include "run/config.h"

/* Replications go on until half of the result's 95% interval is no wider than this. */
struct precision {
    char *result;
    double half_width;
    bool is_relative; /* to the size of the mean */
};

struct sweep_config {
    struct model_config model; /* what all runs share. Its seed is that of each point's first replication. */
    struct run_config run;     /* the same, but for `out` */
    const char *out;
    const char *const *lists; /* of --vary */
    size_t list_count;
    const char *design_path;
    const char *const *shown; /* the results to print */
    size_t shown_count;
    uint64_t replications;
    uint64_t most_replications; /* with `precisions`; 0 for the default */
    VECTOR(struct precision) precisions;
    uint64_t ranks_per_run;
    double time_limit; /* of one run, in seconds; 0 for none */
    bool keeps_files;
};
