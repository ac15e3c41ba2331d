#include "kernel/kernel.h"

/* A breach loses the time since the last snapshot. They come each time the run has doubled its length, within these
 * limits, and never take more than a small share of the time. */
static const double SHORTEST_INTERVAL = 1, LONGEST_INTERVAL = 30, COSTS_IN_AN_INTERVAL = 40;
enum { SNAPSHOTS_IN_THE_BUDGET = 4 };

bool fallback_is_possible(const struct lp_options *options) {
    /* After a stop every atomic must go back. A Select function's atomics roll back as one, however far apart. */
    return options->may_fall_back && options->transport && !options->rehearses && !options->model->stops &&
           !options->model->root->holds_select_function;
}

static void keep_cut(struct fallback *fallback, const struct cut *cut) {
    fallback->cut.tick = cut->tick;
    fallback->cut.chain.count = 0;
    for (size_t i = 0; i < cut->chain.count; i++)
        VECTOR_PUSH(fallback->cut.chain) = cut->chain.items[i];
}

void fallback_note_origin(struct fallback *fallback, const struct cut *cut) {
    fallback->is_at_start = !cut;
    if (cut)
        keep_cut(fallback, cut);
}

void fallback_breach(struct lp *lp) {
    assert(lp->fallback.is_armed && "only a rank with an interior can be breached");
    lp->fallback.is_breached = true;
    execution_interrupt(&lp->execution);
}

void lp_request_snapshot(struct lp *lp) {
    lp->fallback.wants_snapshot = true;
}

uint16_t fallback_flags(struct lp *lp) {
    const struct fallback *fallback = &lp->fallback;
    uint16_t flags = 0;
    if (fallback->is_breached)
        flags |= VOTE_BREACH;
    if (fallback->is_armed && (fallback->wants_snapshot || lp->stopwatch.now >= fallback->due))
        flags |= VOTE_SNAPSHOT;
    if (fallback->effects_to_skip > 0)
        flags |= VOTE_REPEATING;
    if (fallback->lacks_room || lp->interior.is_unknown)
        flags |= VOTE_NO_INTERIORS;
    if (interior_exists(&lp->interior))
        flags |= VOTE_INTERIOR;
    if (interior_take_warning(&lp->interior))
        flags |= VOTE_DEEP_ROLLBACK;
    return flags;
}

static void keep_records(void *unused) {
}

static void store_records(struct lp *lp) {
    struct fallback *fallback = &lp->fallback;
    const uint64_t size = lp_snapshot_size(lp);
    fallback->records.count = 0;
    fallback->lacks_room = size > lp->options.memory_budget / SNAPSHOTS_IN_THE_BUDGET;
    if (fallback->lacks_room)
        return;
    VECTOR_RESERVE(fallback->records, size + 1);
    lp_snapshot(lp, &fallback->records, keep_records, NULL);
}

void fallback_arm(struct lp *lp, const struct vote *total) {
    struct fallback *fallback = &lp->fallback;
    /* Ranks that never hear from each other save nothing anyway. */
    if ((total->flags & VOTE_NO_INTERIORS) || total->lookahead == WD_NEVER)
        return;
    fallback->is_armed = true;
    fallback->began = lp->stopwatch.now;
    fallback->due = fallback->began + SHORTEST_INTERVAL;
    interior_find(lp);
    if (!fallback->is_at_start)
        store_records(lp);
}

void fallback_take_snapshot(struct lp *lp) {
    struct fallback *fallback = &lp->fallback;
    const double start = stopwatch_read(&lp->stopwatch);
    struct cut cut = lp_cut(lp);
    fallback_note_origin(fallback, &cut);
    free(cut.chain.items);
    store_records(lp);
    fallback->internal = lp->execution.internal - lp->history.undone_internal;
    fallback->external = lp->execution.external - lp->history.undone_external;
    const double now = stopwatch_read(&lp->stopwatch);
    const double interval = MIN(MAX(now - fallback->began, SHORTEST_INTERVAL), LONGEST_INTERVAL);
    fallback->due = now + MAX(interval, COSTS_IN_AN_INTERVAL * (now - start));
    fallback->wants_snapshot = false;
    lp_note(lp, MECHANISM_FALLBACK_SNAPSHOT);
}

static void disarm(struct lp *lp) {
    const uint64_t effects_to_skip = lp->fallback.effects_to_skip;
    interior_abolish(lp);
    fallback_free(&lp->fallback);
    lp->fallback = (struct fallback){.effects_to_skip = effects_to_skip};
}

void fallback_confirm(struct lp *lp, const struct vote *total) {
    lp->fallback.effects_since = 0;
    if ((total->flags & VOTE_NO_INTERIORS) || !(total->flags & VOTE_INTERIOR))
        disarm(lp);
}

/* Leaves the logical process as lp_new made it, but for its counts and its place in the rounds. */
static void forget_everything(struct lp *lp) {
    const uint64_t internal = lp->execution.internal - lp->fallback.internal;
    const uint64_t external = lp->execution.external - lp->fallback.external;
    history_forget(lp, internal, external);
    pending_forget(&lp->pending);
    effects_forget(&lp->effects);
    rollback_forget(&lp->rollback);
    halts_forget(&lp->halts);
    horizon_forget(&lp->horizon);
    mattern_forget(&lp->mattern);
    channels_forget_all_chains(&lp->channels);
    block_store_clear(&lp->context.store);
    FOR_EACH_ATOMIC(atomic, &lp->population) {
        atomic_clear(atomic);
    }
    throttle_restart(&lp->throttle, (struct stamp){0}, lp->history.log.end);
}

void fallback_restore(struct lp *lp) {
    struct fallback *fallback = &lp->fallback;
    forget_everything(lp);
    if (fallback->is_at_start) {
        execution_initialise_atomics(lp);
    } else {
        for (size_t offset = 0; offset < fallback->records.count;) {
            const struct snapshot_record *record = (const struct snapshot_record *)(fallback->records.items + offset);
            if (!lp_restore(lp, record))
                assert(!"a rank can restore its own snapshot");
            offset += record->size;
        }
        lp_schedule_from(lp, &fallback->cut);
    }
    throttle_begin(&lp->throttle, lp_bytes_spent(lp));
    fallback->effects_to_skip = fallback->effects_since;
    lp_note(lp, fallback->is_at_start ? MECHANISM_FALLBACK_TO_START : MECHANISM_FALLBACK_TO_SNAPSHOT);
    disarm(lp);
}

void fallback_free(struct fallback *fallback) {
    bytes_free(&fallback->records);
    free(fallback->cut.chain.items);
}
