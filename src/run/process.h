/* Makes a run's logical process, at the start and when atomics move. */
#pragma once

#include "run/run.h"

/* Collective. A new one that is yet to be initialised or resumed. If any rank cannot
 * have one, all get NULL and the job has the problem. */
struct lp *run_new_process(struct run *run, const struct ownership *ownership, struct transport *transport);
/* Attaches the observers and the crash guard to `run->lp`, before it initialises or executes anything. */
void run_watch_process(struct run *run);
/* As run_replace, from inside an advance. */
bool process_move(struct run *run, struct ownership *ownership);
/* The work of building a logical process anew, in units of one small atomic. */
double process_bulk(struct lp *lp);
