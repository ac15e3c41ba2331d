/* A team's part in a sweep: it gets batches, does them and reports, until the dealer has no more. */
#pragma once

#include "sweep/dealer.h"
#include "sweep/runner.h"

/* Collective. `dealer` is NULL but on the first rank, where this also dismisses it. A team that cannot work leaves a
 * problem in its job, and the other teams do its share. */
void team_work(struct job *job, struct runner *runner, struct dealer *dealer);
