/* Makes a run's logical process, at the start and when atomics move. */
#pragma once

#include "run/run.h"

/* Collective. A new one that is yet to be initialised or resumed. If any rank cannot
 * have one, all get NULL and the job has the problem. */
struct lp *run_new_process(struct run *run, const struct ownership *ownership, struct transport *transport);
/* Attaches the observers and the crash guard to `run->lp`, before it initialises or executes anything. */
void run_watch_process(struct run *run);
