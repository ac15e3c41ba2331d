/* One simulation of a job's model, on all of the job's ranks. Every command that simulates stands on this, and so does
 * stepping. All calls are collective, and one that fails leaves the same problem in the job on every rank.
 *
 *     run_open ──> READY ──run_advance──> PAUSED or REACHED ──run_advance──> ...
 *                                           │        (run_replace may come between two advances)
 *                                           └─ or STOPPED, SUSPENDED or FAILED
 *     After any advance, if results, files or a summary are wanted: run_conclude, once. In any state: run_free. */
#pragma once

#include "output/summary.h"
#include "output/totals.h"
#include "run/checkpointing.h"
#include "run/config.h"
#include "run/rebalancing.h"
#include "run/sampling.h"
#include "runtime/crash_guard.h"

enum run_state {
    RUN_READY,
    RUN_PAUSED,    /* for `wants_pause`: at a consistent cut, which may lie inside an instant */
    RUN_REACHED,   /* all that is due before the time asked for has happened */
    RUN_STOPPED,   /* by the model */
    RUN_SUSPENDED, /* it has written a checkpoint, and was asked to end there */
    RUN_FAILED,
    RUN_CONCLUDED,
};

/* Others may read it. Only the files of this folder write it. */
struct run {
    struct job *job;
    struct run_config config; /* with the memory budget filled in */
    enum run_state state;

    /* Of the last advance, and the same on every rank. */
    wd_time until;
    wd_time next_event;    /* WD_NEVER if none is pending */
    bool has_root_outputs; /* the first rank's `root_outputs` was given some */

    struct trace_plan trace_plan;
    struct output output;
    struct sampling sampling;
    struct checkpointing checkpointing;
    struct rebalancing rebalancing;
    struct observation *observation;
    struct crash_guard *guard;   /* NULL in a host program */
    struct ownership *ownership; /* its ranks work, and any others sleep */
    struct transport *transport;
    struct lp *lp;

    /* What this rank's earlier logical processes did, but for the committed transitions, which `lp` goes on counting.
     */
    struct lp_counts retired_counts;
    struct time_account retired_time;
    uint32_t unkept_file; /* as in a context: of those, and of the reports */
    uint32_t replacements;
    bool has_just_moved; /* `lp` has been replaced since the last advance */
    struct cut cut_of_move;

    double *seconds_on_ranks;                      /* how long it has run with each number of working ranks */
    bool is_review_due;                            /* of the placement; the same on every rank */
    bool owes_pause, owes_checkpoint, owes_review; /* why this rank has asked the logical process to pause */
    double simulating_since, progress_due;
    struct summary summary; /* complete after run_conclude */
};

/* Places the atomics, opens the outputs, and initialises the model or resumes it. NULL after a problem. */
struct run *run_open(struct job *job, const struct run_config *config);
/* Simulates all that is due before `until`, which lies between the time of the last advance and the model's own end.
 * It writes checkpoints on the way as they fall due. */
enum run_state run_advance(struct run *run, wd_time until);
/* Moves the atomics of a run that is PAUSED or REACHED to new ranks. It takes over the ownership, which is the same on
 * all ranks, and keeps each Select group on one. Results, counts, files and traces come out as they would have without
 * it.
 *
 * For a moment a rank holds both the old logical process and the new one. If the two do not fit in some rank's budget,
 * this returns false, with no problem, and the run goes on as it was. */
bool run_replace(struct run *run, struct ownership *ownership);
/* Of all ranks, after any advance. */
struct totals run_totals(struct run *run);
/* Collects the results, gives the files their names, and completes the summary. After a failure it keeps the trace
 * that leads up to it. False if the run has failed, now or before. */
bool run_conclude(struct run *run);
/* After that: tells the user if the model has made records that no --out kept. */
void run_mention_unkept_records(struct run *run);
/* The run may be NULL. */
void run_free(struct run *run);
