/* The inside of a logical process, shared by the files that make it up. */
#pragma once

#include "kernel/channels.h"
#include "kernel/event_queue.h"
#include "kernel/journal.h"
#include "kernel/lp.h"
#include "kernel/routes.h"
#include "kernel/select_groups.h"
#include "kernel/throttle.h"

/* The event path is compiled once for each. */
enum mode {
    MODE_SEQUENTIAL, /* alone: a firing's order is its place, since nothing can be out of order */
    MODE_FINAL,      /* before the horizon, where nothing is undone */
    MODE_SAVING,
};

/* An error or a stop that may yet be undone. The rank executes nothing from `bound` on. */
struct halt {
    struct stamp bound;
    enum obstacle obstacle;
    uint64_t record; /* 0 if it is final */
};

struct cancellation {
    struct stamp stamp;
    uint32_t receiver; /* an address */
    uint32_t sender, id;
};

/* A run of a chain, with the chain's length up to its end. */
struct chain_step {
    uint32_t place;
    uint64_t length;
};

struct lp {
    wd_context context; /* first, so that its hooks can find the rest */

    /* The event being executed. Its tick is the context's. */
    uint64_t order, serial;
    uint64_t record;       /* its position in the log, or 0 */
    uint64_t joinable_end; /* where that record ends while it has no entries */
    bytes deliveries;      /* its outputs with no delay for this rank's atomics, as messages */
    size_t delivered;      /* an offset in those */
    const void *delivered_data;
    uint64_t last_delivery_serial;
    bytes state_before;   /* if it is large */
    struct message *held; /* the input, until it is freed */

    bool is_advancing; /* the slice lies past all that was executed, so it has no stragglers */

    /* What ends the slice. */
    struct stamp bound;
    size_t events_left;
    uint64_t byte_limit;

    uint32_t next_id;
    uint64_t bytes_sent;
    uint64_t deep_chain;
    struct lp_counts counts;
    VECTOR(struct chain_step) chain; /* of the last firing, when alone */
    wd_time chain_tick;
    size_t garbage; /* roughly how many queued events will be dropped */

    struct lp_options options;
    struct population population;
    struct routes routes;
    struct select_groups groups;
    struct pool messages;
    struct chains chains;

    struct undo_log log;
    struct journals journals;
    struct table tombstones; /* of pending messages that were cancelled */
    VECTOR(struct cancellation) cancellations;
    VECTOR(struct halt) halts; /* each lies before those that precede it */

    struct stamp until;
    struct stamp limit;     /* `until`, or the cut of a pause */
    wd_time horizon;        /* nothing more can arrive before it */
    wd_time unsaved_from;   /* before it, the horizon spares no saving */
    struct stamp passed[2]; /* the two GVTs before the current one, the newer first */
    struct throttle throttle;
    struct channels channels;
    enum { RUNNING, CHOOSING_CUT, DRAINING, FINISHED } course;
    bool pause_requested, has_cut;
    wd_time milestones[3];   /* GVT at every few rounds, the newest first */
    enum obstacle halted_by; /* OBSTACLE_EVENT unless the run was cut short */
    uint32_t starved_rounds;
    bytes abort_reason;
    struct lp_progress progress;

    struct stopwatch stopwatch;
    struct mattern mattern;
    struct event_queue queue;
    struct event_queue effects; /* as messages whose port is their kind */
    struct blame blame;
};

static inline struct lp *lp_of(wd_context *ctx) {
    return (struct lp *)ctx;
}

static inline struct stamp lp_stamp(const struct lp *lp) {
    return (struct stamp){lp->context.now, lp->order, lp->serial};
}

static inline uint64_t lp_transitions(const struct lp *lp) {
    return lp_counts_executed(lp->counts);
}

static inline bool lp_is_paused(const struct lp *lp) {
    return lp->course == FINISHED && lp->halted_by == OBSTACLE_EVENT &&
           (!lp->options.transport || stamp_before(&lp->chains, &lp->passed[0], &lp->until));
}

/* Grows with everything that takes memory. */
ALWAYS_INLINE uint64_t lp_bytes_spent(const struct lp *lp) {
    return lp->log.end + lp->bytes_sent + lp->context.store.taken;
}

ALWAYS_INLINE struct message *lp_enqueue(struct lp *lp, struct event_queue *queue, wd_time tick, uint64_t order,
                                         struct message header, const void *data) {
    struct message *message = pool_take(&lp->messages, message_bytes(&header));
    *message = header;
    copy_short(message + 1, data, header.size);
    event_queue_push(queue, (struct event){tick, order, (char *)message});
    return message;
}

ALWAYS_INLINE void lp_free_message(struct lp *lp, struct message *message) {
    pool_give(&lp->messages, message, message_bytes(message));
}

/* Queues a unit's next firing. Old entries stay, and are dropped when they come up. While `queued` names an entry that
 * is early enough, a timer that moves later costs nothing: that entry will queue it again. */
ALWAYS_INLINE void lp_schedule(struct lp *lp, struct atomic *unit, wd_time now) {
    const wd_time next = unit->progress.next;
    if (next >= unit->queued)
        return;
    event_queue_push(&lp->queue, (struct event){next, unit->progress.next_order, (char *)unit + 1});
    if (next > now && unit->progress.next_order == order_alone(unit->place)) {
        lp->garbage += unit->queued != WD_NEVER;
        unit->queued = next;
    }
}

/* lp.c. Queues an atomic's first firing. If that is due at `tick`, then `cause` has woken it. */
void lp_schedule_first(struct lp *lp, struct atomic *atomic, wd_time tick, uint64_t cause);

/* execute.c. Runs up to `events` events that lie before the bound, and returns how many it did. */
size_t lp_execute(struct lp *lp, enum mode mode, struct stamp bound, size_t events, uint64_t byte_limit);
/* Drops the events that would be dropped when they came up. */
void lp_purge(struct lp *lp);

/* effects.c */
void lp_emit(wd_context *ctx, enum effect_kind kind, const void *data, size_t size);
void lp_stop(wd_context *ctx);
void lp_halt(struct lp *lp, enum obstacle obstacle, struct stamp bound);
/* The first rank gives the sink the effects before the bound. Any other sends them to the first. */
void lp_commit_effects(struct lp *lp, const struct stamp *bound);

/* budget.c */
size_t lp_memory_in_use(const struct lp *lp);
/* Between events: gives back what is only kept for reuse. */
void lp_trim_memory(struct lp *lp);
void lp_explain_memory(wd_context *ctx, size_t wanted, bytes *text);
