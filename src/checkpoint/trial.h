/* A trial lets a copy of one atomic report and make a few transitions on its own. A program that resumes the checkpoint
 * must do the same. Unlike the opening, trials reach the states that a run has late, and models of any size. */
#pragma once

#include "checkpoint/workbench.h"
#include "runtime/population.h"

enum trial_start {
    TRIAL_FROM_STORED_STATE,
    TRIAL_FROM_INITIAL_STATE,
    TRIAL_WITH_INPUT, /* from the stored state, and with one of the atomic's pending messages */
};

/* In a list of trials, one with an input is followed by that message's record. */
struct trial {
    uint32_t place;
    uint16_t start;  /* an enum trial_start */
    uint16_t stages; /* that went well: the start, a report, the transitions, and another report */
    uint64_t hash;
};

/* Picks a few of a snapshot's messages for each type of receiver. Zero, but for the first two members, is empty. */
struct trial_inputs {
    const struct population *population;
    size_t each;
    size_t offered;
    struct table counts; /* by type */
    bytes records;
};

void trial_inputs_offer(struct trial_inputs *inputs, const struct snapshot_record *record);
void trial_inputs_free(struct trial_inputs *inputs);

/* Appends trials with those inputs, and of as many atomics of each type. `now` is the time of the last transition. */
void trials_record(struct workbench *bench, const struct trial_inputs *inputs, wd_time now, bytes *trials);
/* Returns the trial at `*done`, and moves that on. NULL at the end, or if the rest is no whole trial. */
const struct trial *trials_next(const bytes *trials, size_t *done);
bool trial_is_repeated(struct workbench *bench, const struct trial *trial, const struct atomic *atomic, wd_time now);
