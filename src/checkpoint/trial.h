/* A trial lets a copy of one atomic report and fire a few times on its own, once from its initial state and once from
 * its state at a checkpoint. A program that resumes the checkpoint must do the same. Unlike the opening, trials reach
 * the states that a run has late, and models of any size. */
#pragma once

#include "checkpoint/workbench.h"
#include "runtime/population.h"

struct trial {
    uint32_t place;
    uint16_t starts_afresh;
    uint16_t stages; /* that went well: the start, a report, the firings, and another report */
    uint64_t hash;
};

/* Appends trials of up to `each` atomics of each type. `now` is the time of the run's last transition. */
void trials_record(struct workbench *bench, const struct population *population, size_t each, wd_time now,
                   bytes *trials);
bool trial_is_repeated(struct workbench *bench, const struct trial *trial, const struct atomic *atomic, wd_time now);
