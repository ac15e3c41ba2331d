/* The arguments of the run command, which are also those of wd_simulation_open. */
#pragma once

#include "options/arguments.h"
#include "run/config.h"

struct run_options {
    struct model_config model; /* for the caller to free */
    struct run_config run;
    bool json;
};

/* Which of the options for checkpoints a command takes. */
enum checkpoint_use { CHECKPOINTS_WRITTEN_AND_READ, CHECKPOINTS_READ, CHECKPOINTS_UNUSED };

/* Fills options that start as zeros. `more` lists the command's own, or is NULL. False as for arguments_read. */
bool run_options_read(struct job *job, struct arguments arguments, enum checkpoint_use use,
                      const struct command_option *more, struct run_options *options);
