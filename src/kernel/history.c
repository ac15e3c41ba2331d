#include "kernel/history.h"

#include "kernel/coast.h"

void history_save_large_state(struct lp *lp, struct record *record) {
    struct atomic *atomic = record->atomic;
    lp->joinable_end = 0;
    if (!history_keeps_journal(lp, atomic)) {
        bytes_append(&lp->state_before, atomic->state, atomic->behaviour->saved_size - sizeof atomic->progress);
        return;
    }
    const struct message *input = record->flags & RECORD_EXTERNAL ? history_input(record) : NULL;
    record->flags |= RECORD_IN_JOURNAL;
    lp->bytes_sent +=
        journals_note(&lp->journals, atomic, lp->record, record->stamp.tick, input, input ? input + 1 : NULL);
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

static void undo_send(struct lp *lp, const struct record *record, const struct undo_send *send) {
    const uint32_t sender = record->atomic->place;
    const uint64_t order = send->tick == record->stamp.tick ? history_last_stamp(record).order : order_delayed(sender);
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

/* Back to before the record's first transition. */
static void restore(struct lp *lp, struct record *record, uint64_t position) {
    struct atomic *atomic = record->atomic;
    const size_t saved = history_saved_size(atomic);
    const size_t input = record->flags & RECORD_EXTERNAL ? ROUND_UP(message_bytes(history_input(record)), 8) : 0;
    if (!(record->flags & RECORD_SPLIT))
        undo_entries(lp, record, position + sizeof *record + saved + input, position + record->size);
    copy_short(atomic_saved_bytes(atomic), record + 1, saved);
    if (record->flags & RECORD_IN_JOURNAL)
        journals_rewind(&lp->journals, atomic);
    if (record->flags & RECORD_HALTS)
        lift_halts(lp, position);
}

static void repeat_input(struct lp *lp, struct record *record) {
    const struct message *logged = history_input(record);
    /* The log does not align the data as a model may expect. */
    struct message *copy = memcpy(pool_take(&lp->messages, message_bytes(logged)), logged, message_bytes(logged));
    coast_forward(&lp->context, record->atomic, record->stamp.tick,
                  &(wd_message){copy->port, copy->slot, copy + 1, copy->size}, copy->sender);
    lp_free_message(lp, copy);
    record->atomic->progress.next_order = order_alone(record->atomic->place);
}

static void undo_last(struct lp *lp, struct atomic *unit, const struct stamp *stamp) {
    struct record *record = history_record(lp, unit->history);
    struct atomic *atomic = record->atomic;
    restore(lp, record, unit->history);
    if (record->flags & RECORD_JOINED) {
        record->flags ^= RECORD_JOINED | RECORD_SPLIT;
        lp->counts.internal--;
        lp->counts.undone++;
        if (stamp_before(&lp->chains, &record->stamp, stamp)) {
            repeat_input(lp, record);
            return;
        }
    }
    if ((record->flags & RECORD_EXTERNAL) && !(record->flags & RECORD_CANCELLED))
        lp_enqueue(lp, &lp->queue, record->stamp.tick, record->stamp.order, *history_input(record),
                   history_input(record) + 1);
    if (unit != atomic)
        select_groups_update(&lp->groups, atomic)->progress.next_order = atomic->progress.next_order;
    --*(record->flags & RECORD_EXTERNAL ? &lp->counts.external : &lp->counts.internal);
    lp->counts.undone++;
    record->flags |= RECORD_UNDONE;
    unit->history = record->previous;
}

void history_undo_from(struct lp *lp, struct atomic *unit, const struct stamp *stamp) {
    while (history_reaches(lp, unit, stamp))
        undo_last(lp, unit, stamp);
    if (UNLIKELY(lp->journals.rewound.count > 0))
        journals_coast(&lp->journals, &lp->context);
    lp_schedule(lp, unit, stamp->tick);
}

void history_mark_chains(struct lp *lp) {
    FOR_EACH_RECORD(position, lp) {
        chains_mark(&lp->chains, history_record(lp, position)->stamp.order);
    }
}
