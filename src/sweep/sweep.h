/* Many runs of one model: points times replications. See docs/sweeps.md. */
#pragma once

#include "sweep/config.h"

/* Collective. Does the runs that the folder's journal lacks, and writes the tables. It leaves a problem in the job if
 * any run has failed. */
void sweep_run(struct job *job, const struct sweep_config *config, bytes *printout);
