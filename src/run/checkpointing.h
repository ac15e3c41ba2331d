/* When and where a run checkpoints, and where it resumes from. The calls that return a bool are collective, and give
 * false after a problem, unless they say otherwise. */
#pragma once

#include "checkpoint/manifest.h"
#include "run/config.h"

#include <signal.h>

struct checkpoint_signals {
    struct sigaction former[2];
};

/* For a program that owns its signals. Before the model is built, so that an early signal is not fatal. */
void checkpoint_signals_catch(struct checkpoint_signals *signals);
void checkpoint_signals_release(const struct checkpoint_signals *signals);

struct checkpointing {
    struct checkpoint_config config;
    struct job *job;
    struct output *output;
    double due; /* by clock_seconds */
    int lock;
    bytes fingerprint;
    struct manifest resumed;
};

void checkpointing_init(struct checkpointing *checkpointing, struct job *job, struct checkpoint_config config,
                        struct output *output);
/* Claims the folder. */
bool checkpointing_begin(struct checkpointing *checkpointing);
bool checkpointing_resume(struct checkpointing *checkpointing, struct lp *lp);
/* Not collective: whether this rank wants a checkpoint now. */
bool checkpointing_is_due(struct checkpointing *checkpointing, double now);
/* Also false if a signal asked the run to end. */
bool checkpointing_write(struct checkpointing *checkpointing, struct lp *lp);
void checkpointing_free(struct checkpointing *checkpointing);
