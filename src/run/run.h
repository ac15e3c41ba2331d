/* The stages of the run command, which a host program also goes through. All are collective. */
#pragma once

#include "output/summary.h"
#include "run/checkpointing.h"
#include "run/crash_guard.h"
#include "run/tracing.h"

/* Starts as zeros, but for the invocation. */
struct run {
    struct invocation *invocation;
    const char *json, *out, *partition, *profile, *memory; /* the options */
    struct tracing tracing;
    struct observers observers;
    struct output output;
    struct checkpointing checkpointing;
    struct transport *transport;
    struct lp *lp;
    struct crash_guard *guard;
    struct summary summary;
    double busy_seconds; /* of the summary's simulate_seconds */
};

/* Reads the arguments, builds the model and initialises it. False after a problem. */
bool run_start(struct run *run);
/* Once the logical process has ended: leaves the invocation a printout or a problem. */
void run_conclude(struct run *run);
void run_free(struct run *run);
