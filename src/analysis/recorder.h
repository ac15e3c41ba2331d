/* An observer that records a profile. It keeps its figures in its notes on each atomic, so a rollback takes back those
 * of the transitions that it undoes. */
#pragma once

#include "kernel/lp.h"
#include "partition/profile.h"
#include "runtime/observer.h"
#include "transport/world.h"

struct recorder;

struct recorder *recorder_new(void);
void recorder_free(struct recorder *recorder);
struct observer *recorder_observer(struct recorder *recorder);

/* How many this rank has executed, whether or not they were undone. */
uint64_t recorder_transitions(const struct recorder *recorder);
/* Collective. Only the first rank's profile has contents. */
struct profile recorder_collect(const struct recorder *recorder, struct lp *lp, const struct world *world);
