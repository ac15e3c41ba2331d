/* When and where a run checkpoints, and where it resumes from. The calls that return a bool are collective, and give
 * false after a problem. */
#pragma once

#include "checkpoint/manifest.h"
#include "cli/command.h"

#include <signal.h>

struct checkpointing {
    const char *folder, *every, *resume; /* the options */
    struct invocation *invocation;
    struct output *output;
    double interval, due; /* in seconds */
    int lock;
    bytes fingerprint;
    struct manifest resumed;
    struct sigaction former[2];
};

/* Before the options are read, so that an early signal is not fatal. */
void checkpointing_init(struct checkpointing *checkpointing, struct invocation *invocation, struct output *output);
/* Checks the options and claims the folder. */
bool checkpointing_begin(struct checkpointing *checkpointing);
bool checkpointing_resume(struct checkpointing *checkpointing, struct lp *lp);
/* Asks for a pause if a checkpoint is due. */
void checkpointing_poll(struct checkpointing *checkpointing, struct lp *lp, double now);
/* Also false if a signal asked the run to end. */
bool checkpointing_write(struct checkpointing *checkpointing, struct lp *lp);
void checkpointing_free(struct checkpointing *checkpointing);
