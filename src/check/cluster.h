/* Logical processes in one process, under a seeded schedule that starves ranks and holds up channels. */
#pragma once

#include "kernel/lp.h"

struct cluster;

/* The options' transport is ignored. NULL with a `problem`, as lp_new. */
struct cluster *cluster_new(struct lp_options options, uint32_t ranks, uint64_t seed, bytes *problem);
void cluster_free(struct cluster *cluster);
struct lp *cluster_lp(const struct cluster *cluster, uint32_t rank);
/* Lets some parcels through, and picks the logical process to step next. NULL once all have ended. */
struct lp *cluster_pick(struct cluster *cluster);
/* Steps the one that was picked. Returns it, or its successor if it has been resumed from a snapshot. */
struct lp *cluster_step(struct cluster *cluster);
/* If the options allow pauses, it pauses at random, and half of the time resumes from a snapshot. It then also
 * runs short of memory at times. */
uint64_t cluster_resumptions(const struct cluster *cluster);
