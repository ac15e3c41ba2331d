/* Runs the atomics' report functions, once a run has ended. */
#pragma once

#include "runtime/context.h"
#include "runtime/population.h"
#include "transport/world.h"

struct reporter {
    wd_context context; /* first */
    bytes effects;
};

void reporter_init(struct reporter *reporter, const struct model *model, struct wanted_effects wanted);
void reporter_free(struct reporter *reporter);
/* Runs all report functions. The first rank's sink gets their effects in Select order. Collective. */
void reporter_run(struct reporter *reporter, const struct world *world, const struct population *population,
                  wd_time end_time, struct sink *sink);
/* Runs one, and shows the counts so far. False if it failed. */
bool reporter_run_one(struct reporter *reporter, struct atomic *atomic, wd_time end_time, struct sink *sink);
