/* The arguments of the run command, which are also those of wd_simulation_open. */
#pragma once

#include "options/arguments.h"
#include "run/config.h"

struct run_options {
    struct model_config model; /* for the caller to free */
    struct run_config run;
    bool json;
};

/* Fills options that start as zeros. A hosted job has none for checkpoints. False as for arguments_read. */
bool run_options_read(struct job *job, struct arguments arguments, struct run_options *options);
