#pragma once

#include "cli/command.h"
#include "partition/profile.h"
#include "run/crash_guard.h"

struct profiling {
    const uint32_t *owners; /* NULL on a single rank */
    size_t memory;
    struct crash_guard *guard;
    bool is_short;      /* it covers only the start of the run */
    bool heeds_failure; /* of the model; otherwise the profile just ends there */
};

/* Simulates, with no output. Collective. Only the first rank gets the profile. False after a problem. */
bool record_profile(struct invocation *invocation, struct profiling profiling, struct profile *profile);
