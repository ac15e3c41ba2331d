/* Looks for a model's breaches of the rules while both engines run it, including those on which they would agree. */
#pragma once

#include "runtime/context.h"
#include "runtime/population.h"

struct audit;

enum engine { ENGINE_REFERENCE, ENGINE_KERNEL, ENGINES };

/* Takes the variables and both builds as they are now. The first finding goes to `finding`. */
struct audit *audit_new(const struct model *const builds[ENGINES], bytes *finding);
void audit_free(struct audit *audit);
/* Before any of the population's functions has run. */
void audit_attach(struct audit *audit, enum engine engine, wd_context *ctx, struct population *population);
/* Around a report function, which is not part of a population's behaviour. */
void audit_begin_report(struct audit *audit, enum engine engine, const struct atomic *atomic, wd_time now);
void audit_end_report(struct audit *audit);
/* Looks in a state or a message on which both engines agree. */
void audit_effect(struct audit *audit, const struct effect *effect);
/* Makes the inspections that have been put off. */
void audit_conclude(struct audit *audit);
