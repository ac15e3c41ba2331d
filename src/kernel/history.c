#include "kernel/history.h"

#include "base/hash.h"

void history_copy_state(struct lp *lp, const struct atomic *atomic) {
    bytes_append(&lp->state_before, atomic->state, atomic->behaviour->saved_size - sizeof atomic->progress);
}

void history_log_changes(struct lp *lp) {
    enum { STRETCH = 2048, PIECE = 128 };
    char *state = history_record(lp, lp->record)->atomic->state;
    const char *before = lp->state_before.items;
    for (size_t start = 0; start < lp->state_before.count; start += STRETCH) {
        const size_t end = MIN(start + STRETCH, lp->state_before.count);
        if (memcmp(state + start, before + start, end - start) == 0)
            continue;
        for (size_t piece = start; piece < end; piece += PIECE)
            if (memcmp(state + piece, before + piece, MIN(PIECE, end - piece)) != 0)
                blocks_save_from(&lp->log, state + piece, before + piece, MIN(PIECE, end - piece));
    }
    lp->state_before.count = 0;
}

static struct table_key tombstone_of(uint32_t sender, uint32_t id, wd_time tick, uint64_t serial) {
    /* Ids wrap around, but not while a message with the same stamp waits. */
    return (struct table_key){(uint64_t)sender << 32 | id, hash_step(0, (uint64_t)tick) + serial};
}

bool history_take_tombstone(struct lp *lp, struct atomic *receiver, const struct message *message, wd_time tick) {
    if (!table_remove(&lp->tombstones, tombstone_of(message->sender, message->id, tick, message->serial)))
        return false;
    receiver->cancelled--;
    return true;
}

static void undo_send(struct lp *lp, const struct record *record, const struct undo_send *send) {
    const uint32_t sender = record->atomic->place;
    const uint64_t order = send->tick == record->stamp.tick ? record->stamp.order : order_delayed(sender);
    const uint32_t address = population_address(&lp->population, send->receiver);
    if (!(address & ADDRESS_REMOTE)) {
        VECTOR_PUSH(lp->cancellations) =
            (struct cancellation){{send->tick, order, send->serial}, address, sender, send->id};
    } else if (lp->halted_by == OBSTACLE_EVENT) { /* otherwise every rank rolls back by itself */
        const struct message anti_message = {send->serial, send->id, .kind = ITEM_ANTI_MESSAGE,
                                             .receiver = send->receiver, .sender = sender};
        channels_send(&lp->channels, address & ~ADDRESS_REMOTE, (struct item){send->tick, order, anti_message}, NULL);
        lp->counts.anti_messages++;
    }
}

static void undo_entries(struct lp *lp, const struct record *record, uint64_t first, uint64_t end) {
    while (end > first) {
        const undo_kind kind = *(const undo_kind *)undo_log_at(&lp->log, end - sizeof kind);
        if (kind == UNDO_SEND) {
            end -= sizeof(struct undo_send);
            undo_send(lp, record, undo_log_at(&lp->log, end));
        } else if (kind == UNDO_EFFECT) {
            end -= sizeof(struct undo_effect);
            ((const struct undo_effect *)undo_log_at(&lp->log, end))->effect->port = EFFECT_UNDONE;
            lp->garbage++;
        } else {
            end -= blocks_undo(&lp->context.store, record->atomic->blocks, &lp->log, end);
        }
    }
}

static void lift_halts(struct lp *lp, uint64_t record) {
    size_t kept = 0;
    for (size_t i = 0; i < lp->halts.count; i++)
        if (lp->halts.items[i].record != record)
            lp->halts.items[kept++] = lp->halts.items[i];
    lp->halts.count = kept;
}

static void undo_last(struct lp *lp, struct atomic *unit, bool keeps_input) {
    const uint64_t position = unit->history;
    struct record *record = history_record(lp, position);
    struct atomic *atomic = record->atomic;
    const size_t saved = history_saved_size(atomic);
    uint64_t entries = position + sizeof *record + saved;
    if (record->flags & RECORD_EXTERNAL) {
        const struct message *input = undo_log_at(&lp->log, entries);
        entries += ROUND_UP(message_bytes(input), 8);
        if (keeps_input)
            lp_enqueue(lp, &lp->queue, record->stamp.tick, record->stamp.order, *input, input + 1);
    }
    undo_entries(lp, record, entries, position + record->size);
    copy_short(atomic_saved_bytes(atomic), record + 1, saved);
    if (unit != atomic)
        select_groups_update(&lp->groups, atomic)->progress.next_order = atomic->progress.next_order;
    if (record->flags & RECORD_HALTS)
        lift_halts(lp, position);
    --*(record->flags & RECORD_EXTERNAL ? &lp->counts.external : &lp->counts.internal);
    lp->counts.undone++;
    record->flags |= RECORD_UNDONE;
    unit->history = record->previous;
}

/* `last_undone` is the position of a record whose input is dropped. */
static void undo_from(struct lp *lp, struct atomic *unit, const struct stamp *stamp, uint64_t last_undone) {
    while (history_reaches(lp, unit, stamp))
        undo_last(lp, unit, unit->history != last_undone);
    lp_schedule(lp, unit, stamp->tick);
}

/* 0 if the message is still pending. No two messages with one stamp are ever alive together. */
static uint64_t find_delivery(const struct lp *lp, const struct atomic *unit, const struct stamp *stamp) {
    if (unit->progress.last < stamp->tick)
        return 0;
    for (uint64_t position = unit->history; position >= lp->log.floor;) {
        const struct record *record = history_record(lp, position);
        if (!stamp_before(&lp->chains, stamp, &record->stamp))
            return stamp_before(&lp->chains, &record->stamp, stamp) ? 0 : position;
        position = record->previous;
    }
    return 0;
}

static void run_cancellations(struct lp *lp) {
    while (lp->cancellations.count > 0) {
        const struct cancellation cancellation = lp->cancellations.items[--lp->cancellations.count];
        struct atomic *receiver = population_at(&lp->population, cancellation.receiver);
        struct atomic *unit = unit_of(&lp->groups, receiver);
        const uint64_t delivery = find_delivery(lp, unit, &cancellation.stamp);
        if (delivery) {
            undo_from(lp, unit, &cancellation.stamp, delivery);
        } else {
            table_put(
                &lp->tombstones,
                tombstone_of(cancellation.sender, cancellation.id, cancellation.stamp.tick, cancellation.stamp.serial),
                1);
            receiver->cancelled++;
            lp->garbage++;
        }
    }
}

static void roll_back(struct lp *lp, struct atomic *unit, struct stamp stamp) {
    undo_from(lp, unit, &stamp, 0);
    run_cancellations(lp);
}

/* Charges a message with all that was undone since the count stood at `before`, in the steps that are timed. */
static void blame_message(struct lp *lp, uint32_t sender, const struct atomic *receiver, uint64_t before) {
    const uint64_t undone = (lp->counts.undone - before) * stopwatch_weight(&lp->stopwatch);
    if (undone > 0)
        blame_add(&lp->blame, (struct culprit){sender, receiver->place, undone});
}

void history_cancel(struct lp *lp, struct cancellation cancellation) {
    const enum spent former = stopwatch_switch(&lp->stopwatch, SPENT_UNDONE);
    const uint64_t before = lp->counts.undone;
    VECTOR_PUSH(lp->cancellations) = cancellation;
    run_cancellations(lp);
    blame_message(lp, cancellation.sender, population_at(&lp->population, cancellation.receiver), before);
    stopwatch_switch(&lp->stopwatch, former);
}

NEVER_INLINE void history_admit_straggler(struct lp *lp, struct atomic *receiver, uint32_t sender) {
    const enum spent former = stopwatch_switch(&lp->stopwatch, SPENT_UNDONE);
    const uint64_t before = lp->counts.undone;
    roll_back(lp, unit_of(&lp->groups, receiver), lp_stamp(lp));
    blame_message(lp, sender, receiver, before);
    stopwatch_switch(&lp->stopwatch, former);
}

#define FOR_EACH_RECORD(position, lp)                                                                                  \
    for (uint64_t position = (lp)->log.floor; (position) < (lp)->log.end;                                              \
         (position) += history_record(lp, position)->size)

void history_retreat(struct lp *lp, struct stamp stamp) {
    FOR_EACH_RECORD(position, lp) {
        const struct record *record = history_record(lp, position);
        if (!(record->flags & RECORD_UNDONE) && !stamp_before(&lp->chains, &record->stamp, &stamp))
            roll_back(lp, unit_of(&lp->groups, record->atomic), stamp);
    }
}

void history_mark_chains(struct lp *lp) {
    FOR_EACH_RECORD(position, lp) {
        chains_mark(&lp->chains, history_record(lp, position)->stamp.order);
    }
}
