#pragma once

#include "run/run.h"

/* Steps this rank's logical process until it pauses or ends. */
enum lp_activity main_loop(struct run *run);

/* What the run does between two steps: asks for a pause if one is wanted, and shows progress. In run.c. */
void run_attend(struct run *run, double now);
