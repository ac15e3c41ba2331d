/* Runs the reference coordinator beside the kernel, and compares all that they show. */
#pragma once

#include "check/cluster.h"
#include "runtime/crash_guard.h"

struct comparison {
    /* Two builds of one model, so that an address kept in state differs between them. */
    const struct model *reference_model;
    struct lp_options kernel; /* all but the rank, transport, sink and wanted effects */
    uint32_t ranks;
    uint64_t schedule_seed;
    cluster_dealer *redeal; /* may be NULL */
    bool is_untraced;       /* compares only what a plain run shows, since tracing changes what the kernel logs */
    bool audits;            /* also looks for the model's mistakes, as audit.h does; the kernel must not pause then */
    struct crash_guard *guard; /* may be NULL */
    struct sink *agreed;       /* gets the effects that both gave. May be NULL. */
    /* Shown each logical process after its step. May be NULL. */
    void (*after_step)(void *argument, struct lp *lp);
    void *step_argument;

    struct ending ending;
    struct lp_counts counts; /* of all ranks */
    struct cluster_moves moves;
    bytes difference; /* the first, explained; empty if there is none */
};

void comparison_run(struct comparison *comparison);
