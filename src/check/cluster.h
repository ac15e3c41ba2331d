/* Logical processes in one process, under a seeded schedule that starves ranks and holds up channels. */
#pragma once

#include "kernel/lp.h"

struct cluster;

/* Deals the atomics anew, to no more than `most_ranks`. The same draw gives the same result. */
typedef struct ownership *cluster_dealer(const struct model *model, uint32_t most_ranks, uint64_t draw);

/* The options' rank and transport are ignored. `redeal` may be NULL. NULL with a `problem`, as lp_new. */
struct cluster *cluster_new(struct lp_options options, uint32_t ranks, uint64_t seed, cluster_dealer *redeal,
                            bytes *problem);
void cluster_free(struct cluster *cluster);
struct lp *cluster_lp(const struct cluster *cluster, uint32_t rank);
uint32_t cluster_owner(const struct cluster *cluster, uint32_t place);
/* Lets some parcels through, and picks the logical process to step next. NULL once all have ended. */
struct lp *cluster_pick(struct cluster *cluster);
/* Steps the one that was picked. Returns it, or its successor if it has been resumed from a snapshot. */
struct lp *cluster_step(struct cluster *cluster);

/* If the options allow pauses, it pauses at random, and half of the time resumes from a snapshot, with the atomics
 * dealt anew if it has a dealer. It then also runs short of memory at times. */
struct cluster_moves {
    uint64_t all, inside_instants;
    uint64_t to_one_rank, from_one_rank; /* of those inside instants */
};

struct cluster_moves cluster_moves(const struct cluster *cluster);
