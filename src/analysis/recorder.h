/* Records a profile, by wrapping the model's functions in one logical process. Its figures are kept behind each
 * atomic's state, so a rollback takes back those of the transitions that it undoes. */
#pragma once

#include "kernel/lp.h"
#include "partition/profile.h"
#include "transport/world.h"

struct recorder;

/* The run ends once this rank has executed `most_transitions`, if nothing ends it before. */
struct recorder *recorder_new(const struct model *model, wd_time until, uint64_t most_transitions);
void recorder_free(struct recorder *recorder);

/* Sets the model and the sink. */
void recorder_prepare(struct recorder *recorder, struct lp_options *options);
/* Between lp_new and lp_initialise. */
void recorder_attach(struct recorder *recorder, struct lp *lp);
/* Collective. Only the first rank's profile has contents. */
struct profile recorder_collect(struct recorder *recorder, const struct world *world);
/* On the first rank: the error that ended the run, or else empty. */
const bytes *recorder_failure(const struct recorder *recorder);
