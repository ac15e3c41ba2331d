/* A logical process: one rank's atomics, simulated by Time Warp. It has no globals and no step blocks, so any number of
 * them can share a process. Alone, it saves no state. */
#pragma once

#include "kernel/blame.h"
#include "kernel/gauge.h"
#include "kernel/stopwatch.h"
#include "runtime/context.h"
#include "runtime/ending.h"
#include "runtime/population.h"
#include "runtime/row_sink.h"
#include "transport/transport.h"

struct lp;

struct lp_options {
    const struct model *model;
    const struct ownership *ownership; /* must outlast the logical process; NULL gives it all atomics */
    uint32_t rank;
    struct transport *transport; /* NULL when alone, or when it has no part in the work */
    struct sink *sink;           /* gets all ranks' effects, on the first rank */
    struct row_sink *row_sink;   /* or NULL; it gets the effects that are rows, in place of the sink */
    struct wanted_effects wanted;
    uint64_t max_chain;
    size_t memory_budget;
    bool may_pause;
    bool samples_load; /* see gauge.h */
    /* Atomics far from other ranks may go unsaved, so the run may have to repeat a stretch of itself. It must then get
     * no input from a host. */
    bool may_fall_back;
    uint32_t forced_border_depth; /* for tests: how far is far; 0 leaves that to the kernel */
    uint32_t forced_many;         /* the same, for how many receivers or transitions are many */
    bool rehearses;               /* it runs everything twice, with a rollback between */
};

/* NULL if the routes are wrong or the model does not fit. `is_bad_input` tells which. */
struct lp *lp_new(const struct lp_options *options, bytes *problem, bool *is_bad_input);
void lp_free(struct lp *lp);
/* Runs every atomic's init. */
void lp_initialise(struct lp *lp);

enum lp_activity { LP_BUSY, LP_IDLE, LP_PAUSED, LP_ENDED };

/* Executes a few microseconds' worth of events, but no more than `most_events`, and then takes its part in the round of
 * GVT, which carries the messages. All ranks end together. */
enum lp_activity lp_step(struct lp *lp, size_t most_events);
/* After LP_IDLE: waits a little for another rank to send something. False if none has. */
bool lp_wait(struct lp *lp);

/* Makes all ranks pause soon at one cut, with nothing speculative and nothing in flight. */
void lp_request_pause(struct lp *lp);
/* Brings forward the next snapshot that the run could fall back to, or the review that may lead to a first. */
void lp_request_snapshot(struct lp *lp);
/* After LP_PAUSED, on every rank. */
void lp_continue(struct lp *lp);

/* For a host program: before the first step, or after an end at the last such time. All ranks move their end to just
 * before the tick's events. */
void lp_run_until(struct lp *lp, wd_time tick);
/* At the same moments, and not for a time before that end. It is a delayed message from a sender that follows all
 * atomics. Only the receiver's rank keeps it. */
void lp_inject(struct lp *lp, wd_time tick, uint64_t serial, uint32_t receiver, const wd_message *input);
/* Of this rank's first pending event, or WD_NEVER. */
wd_time lp_next_tick(struct lp *lp);
/* For an observer, within an output function: how many atomics the output leads to. Shows each to `visit`, with the
 * delay of its path, unless that is NULL. */
size_t lp_visit_receivers(wd_context *ctx, const wd_message *output,
                          void (*visit)(void *argument, uint32_t place, wd_time delay), void *argument);

struct lp_counts {
    uint64_t internal, external, confluent; /* not undone */
    uint64_t undone, remote_messages, anti_messages, gvt_rounds;
    uint64_t renewed; /* inputs that were cancelled and sent again, with no rollback */
    uint64_t longest_chain;
};

static inline uint64_t lp_counts_executed(struct lp_counts counts) {
    return counts.internal + counts.external + counts.confluent + counts.undone;
}

/* The kernel's rarer paths. Tests count their uses, to be sure of having taken each. */
enum mechanism {
    MECHANISM_JOURNAL,
    MECHANISM_JOURNAL_WITH_CONTAINERS,
    MECHANISM_COASTING,
    MECHANISM_UNSAVED_SLICE,
    MECHANISM_RETREAT,
    MECHANISM_STALE_FRONTIER,
    MECHANISM_MEMORY_PRESSURE,
    MECHANISM_OVERTAKEN_ANTI_MESSAGE,
    MECHANISM_POSTPONEMENT,
    MECHANISM_MULTICAST,
    MECHANISM_CANCELLED_MULTICAST,
    MECHANISM_SHARED_PAYLOAD,
    MECHANISM_AWAITED_BATCH,
    MECHANISM_BEACON,
    MECHANISM_INTERIOR,
    MECHANISM_LEARNT_BORDER,
    MECHANISM_FALLBACK_SNAPSHOT,
    MECHANISM_FALLBACK_TO_START,
    MECHANISM_FALLBACK_TO_SNAPSHOT,
    MECHANISM_FALLBACK_AT_STOP,
    MECHANISM_UNDONE_BAG,
    MECHANISM_JOURNAL_OF_BAGS,
    MECHANISM_UNSORTED_BAG,
    MECHANISM_SPILT_BAGS,
    MECHANISM_CANCELLED_IN_BAG,
    MECHANISM_AWAITED_BEAT,
    MECHANISM_SETTLED_BEAT,
    MECHANISM_COHORT,
    MECHANISM_DENSE_LATCHES,
    MECHANISM_SPARSE_LATCHES,
    MECHANISM_LATCH_AS_LETTER,
    MECHANISM_LOCKSTEP,
    MECHANISM_CIRCULAR_OVER_LAST,
    MECHANISM_POSTCARDS,
    MECHANISM_STRIDE,
    MECHANISM_STRIDE_CUT_SHORT,
    MECHANISMS,
};

struct lp_coverage {
    uint64_t uses[MECHANISMS];
};

/* Of all ranks, at the last GVT. */
struct lp_progress {
    wd_time gvt;
    uint64_t transitions, undone;
};

struct lp_counts lp_counts(const struct lp *lp);
struct lp_coverage lp_coverage(const struct lp *lp);
struct lp_progress lp_progress(const struct lp *lp);
struct time_account lp_time_account(const struct lp *lp);
/* The bytes that count against its budget. */
size_t lp_memory_in_use(const struct lp *lp);
/* Those, less what speculation holds and would give up under pressure. */
size_t lp_memory_needed(const struct lp *lp);
/* The part of those that its atomics would take on any rank: states, routes, containers and pending events. */
size_t lp_model_bytes(const struct lp *lp);
/* Of couplings, from its atomics. */
uint64_t lp_paths(const struct lp *lp);
const struct blame *lp_blame(const struct lp *lp);
/* Once it has ended. It tells ENDED_PASSIVE from ENDED_UNTIL by this rank's events alone. */
enum ended lp_ended(struct lp *lp);
/* Why this rank ended the run, if that was not the model's doing; or else empty. */
const bytes *lp_abort_reason(const struct lp *lp);
/* Whether it holds more memory than its budget allows. */
bool lp_is_over_budget(const struct lp *lp);
struct population *lp_population(struct lp *lp);
wd_context *lp_context(struct lp *lp);

/* Between steps: checks every invariant, at the cost of a pass over all events and records. If one is broken, `broken`
 * names it. */
bool lp_is_valid(struct lp *lp, const char **broken);
