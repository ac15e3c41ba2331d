/* When and where a run checkpoints, and where it resumes from. The calls that return a bool are collective, and give
 * false after a problem, unless they say otherwise. */
#pragma once

#include "checkpoint/manifest.h"
#include "run/config.h"
#include "run/sampling.h"
#include "runtime/crash_guard.h"

#include <signal.h>

struct checkpoint_signals {
    struct sigaction former_usr1, former_usr2, former_term;
};

/* For a program that owns its signals. Before the model is built, so that an early signal is not fatal. SIGTERM
 * stays fatal until the run has a folder to write to. */
void checkpoint_signals_catch(struct checkpoint_signals *signals);
void checkpoint_signals_release(const struct checkpoint_signals *signals);

struct checkpointing {
    struct checkpoint_config config;
    struct job *job;
    struct output *output;
    const struct sampling *sampling;
    double due; /* by clock_seconds */
    int lock;   /* a descriptor on the first rank; otherwise -1 */
    bytes lock_path;
    bytes fingerprint, recipe, opening; /* on the first rank: the same in each of the run's checkpoints */
    struct manifest resumed;
};

void checkpointing_init(struct checkpointing *checkpointing, struct job *job, struct checkpoint_config config,
                        struct output *output, const struct sampling *sampling);
/* Claims the folder, and tests that every rank can write there. */
bool checkpointing_begin(struct checkpointing *checkpointing, const struct run_config *config);
bool checkpointing_resume(struct checkpointing *checkpointing, struct lp *lp, struct crash_guard *guard);
/* After any resume. Leaves the guard watching nothing. */
void checkpointing_record_opening(struct checkpointing *checkpointing, size_t memory_budget, struct crash_guard *guard);
/* Not collective: whether this rank wants a checkpoint now. */
bool checkpointing_is_due(struct checkpointing *checkpointing, double now);
/* Also false if the run is to end here. */
bool checkpointing_write(struct checkpointing *checkpointing, struct lp *lp, struct crash_guard *guard);
/* For a run with no folder of its own, which has reached the end of an advance: writes one checkpoint, with the pairs
 * of `notes` in its recipe. A checkpoint that is there already is refused, unless `may_replace`. */
bool checkpointing_save(struct checkpointing *checkpointing, struct run_config config, const char *folder,
                        bool may_replace, const bytes *notes, struct lp *lp);
void checkpointing_free(struct checkpointing *checkpointing);
