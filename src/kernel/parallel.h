/* Executes a model that has Parallel atomics, round by round.
 *
 * A small round runs ahead of GVT like any other work. A large one would mostly be wasted, since each message from
 * another rank changes a bag. So it waits for GVT to reach each of its beats, and then needs no saving: the transitions
 * have all their inputs, and the outputs depend only on earlier rounds. */
#pragma once

#include "kernel/kernel.h"

/* A round with so many movers on a rank is large. To save them would take about as long as a round of GVT. */
enum { MOVERS_IN_A_LARGE_ROUND = 256 };
/* So is one whose few movers have very long bags, as a collector does. They count for a mover with so many bytes. */
enum { BYTES_OF_LETTERS_LIKE_A_MOVER = 128 };

ALWAYS_INLINE bool parallel_awaits_gvt(const struct lp *lp, const struct slice *slice) {
    const size_t movers = bags_movers_left(&lp->bags);
    return slice->mode >= MODE_SAVING && !slice->is_settled && movers > 0 &&
           MAX(movers, lp->bags.letters.count / BYTES_OF_LETTERS_LIKE_A_MOVER) >= lp_many(lp, MOVERS_IN_A_LARGE_ROUND);
}

/* Whether the rank is working through a large beat that GVT has reached. No vote can help until it is through. */
static inline bool parallel_is_amid_large_beat(const struct lp *lp) {
    const struct bags *bags = &lp->bags;
    return bags->movers.count >= lp_many(lp, MOVERS_IN_A_LARGE_ROUND) && bags->tick == lp->mattern.gvt.tick &&
           order_transition_beat(lp->mattern.gvt.order) == bags->beat;
}

/* Whether nothing need be saved in the beat that GVT has reached, which is so unless Classic atomics can fire in it. */
static inline bool parallel_spares_whole_beat(const struct lp *lp) {
    return !lp->options.rehearses &&
           (lp->bags.owners == lp->population.count || beat_is_for_transitions(order_beat(lp->mattern.gvt.order)));
}

/* For execution_run. A slice that saves has MODE_BORDER, with or without an interior. */
void parallel_run_slice(struct lp *lp);
