/* The inside of a logical process. Only the files of this folder include it. Each part is written by the file of its
 * name, and any of them may read it. */
#pragma once

#include "base/simulated.h"
#include "kernel/bags.h"
#include "kernel/beacons.h"
#include "kernel/budget.h"
#include "kernel/channels.h"
#include "kernel/cohort.h"
#include "kernel/course.h"
#include "kernel/effects.h"
#include "kernel/execution.h"
#include "kernel/fallback.h"
#include "kernel/halts.h"
#include "kernel/history.h"
#include "kernel/horizon.h"
#include "kernel/interior.h"
#include "kernel/latches.h"
#include "kernel/lp.h"
#include "kernel/pacer.h"
#include "kernel/pending.h"
#include "kernel/rollback.h"
#include "kernel/rounds.h"
#include "kernel/routes.h"
#include "kernel/sections.h"
#include "kernel/select_groups.h"
#include "kernel/stride.h"
#include "kernel/throttle.h"

#include <assert.h>

struct lp {
    wd_context context; /* first, so that its hooks can find the rest */
    struct execution execution;

    /* These stay as lp_new made them. */
    struct lp_options options;
    struct simulated_costs costs;
    struct population population;
    struct routes routes;

    struct select_groups groups;
    struct chains chains;
    struct history history;
    struct interior interior;
    struct fallback fallback;
    struct halts halts;
    struct course course;
    struct horizon horizon;
    struct beacons beacons;
    struct throttle throttle;
    struct pacer pacer;
    struct gauge gauge;
    struct budget budget;
    struct rounds rounds;
    struct channels channels;
    struct mattern mattern;
    struct stopwatch stopwatch;
    struct lp_counts inherited; /* from before the snapshot that it resumed */
    struct lp_coverage coverage;
    struct bags bags;
    struct latches latches;
    struct cohort cohort;
    struct stride stride;
    struct pending pending;
    struct effects effects;
    struct rollback rollback;
    struct sections sections;
};

_Static_assert(offsetof(struct lp, context) == 0, "lp_of casts a context to its logical process");

static inline struct lp *lp_of(wd_context *ctx) {
    return (struct lp *)ctx;
}

static inline bool lp_is_alone(const struct lp *lp) {
    return !lp->options.transport;
}

/* Whether the model has Parallel atomics, on any rank. */
static inline bool lp_has_bags(const struct lp *lp) {
    return lp->bags.newest != NULL;
}

/* A threshold, which tests lower so that small models pass it. */
static inline uint64_t lp_many(const struct lp *lp, uint64_t usual) {
    return lp->options.forced_many ? lp->options.forced_many : usual;
}

static inline void lp_note(struct lp *lp, enum mechanism mechanism) {
    lp->coverage.uses[mechanism]++;
}

/* Of the transition that is running, or else of the last. */
static inline struct stamp lp_stamp(const struct lp *lp) {
    return (struct stamp){lp->context.now, lp->execution.order, lp->execution.serial};
}

static inline uint64_t sum_of_kinds(const uint64_t counts[TRANSITION_KINDS]) {
    return counts[TRANSITION_INTERNAL] + counts[TRANSITION_EXTERNAL] + counts[TRANSITION_CONFLUENT];
}

/* All that this logical process has executed, undone or not. */
static inline uint64_t lp_transitions(const struct lp *lp) {
    return sum_of_kinds(lp->execution.transitions);
}

/* Those, and the outputs of Parallel atomics. */
static inline uint64_t lp_work(const struct lp *lp) {
    return lp_transitions(lp) + lp->execution.outputs;
}

static inline uint64_t lp_undone(const struct lp *lp) {
    return sum_of_kinds(lp->history.undone);
}

static inline uint64_t lp_kept(const struct lp *lp, enum transition_kind kind) {
    return lp->execution.transitions[kind] - lp->history.undone[kind];
}

/* Grows with everything that takes memory until GVT has passed it. */
ALWAYS_INLINE uint64_t lp_bytes_spent(const struct lp *lp) {
    return lp->history.log.end + lp->history.bytes_beside_log + lp->execution.bytes_sent + lp->context.store.taken;
}

/* After an atomic's turn. The stride has taken all its entries from the queue, up to the stride's end. */
ALWAYS_INLINE void stride_end_turn(struct lp *lp, struct atomic *atomic) {
    struct stride *stride = &lp->stride;
    stride->past = MAX(stride->past, atomic->progress.last + 1);
    atomic->queued = atomic->queued < stride->end ? WD_NEVER : atomic->queued;
    pending_schedule(&lp->pending, atomic, atomic->progress.last);
}

/* Queues an atomic's first firing. If that is due at `tick`, then `cause` has woken it. */
void lp_schedule_first(struct lp *lp, struct atomic *atomic, wd_time tick, uint64_t cause);
/* Queues every restored atomic's next firing. */
void lp_schedule_from(struct lp *lp, const struct cut *cut);
