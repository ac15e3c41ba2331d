/* A run that records a profile, and has no other output. */
#pragma once

#include "partition/profile.h"
#include "run/config.h"

struct profiling {
    size_t memory; /* as in struct run_config, and so is the next */
    struct placement_config placement;
    bool is_short;      /* it covers only the start of the run */
    bool heeds_failure; /* of the model; otherwise the profile just ends there */
};

/* Collective. Only the first rank gets the profile. False after a problem. */
bool record_profile(struct job *job, struct profiling profiling, struct profile *profile);
