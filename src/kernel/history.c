#include "kernel/coast.h"
#include "kernel/saving.h"
#include "runtime/sampler.h"

/* ---- Saving ---- */

static void save_large_state(struct lp *lp, const struct message *input, const void *data) {
    struct history *history = &lp->history;
    struct record *record = history_record(history, history->record);
    struct atomic *atomic = record->atomic;
    const size_t before = history->journals.bytes;
    history->bare_end = 0;
    if (history_saving_of(history, atomic) == SAVING_JOURNAL &&
        journals_note(&history->journals, atomic, history->record, record->stamp.tick, input, data)) {
        record->flags |= RECORD_IN_JOURNAL;
        history->bytes_beside_log += history->journals.bytes - before;
        lp->context.store.is_unlogged = true;
        return;
    }
    bytes_append(&history->state_before, atomic->state, atomic->behaviour->saved_size - sizeof atomic->progress);
}

void history_close_large(struct lp *lp) {
    struct history *history = &lp->history;
    lp->context.store.is_unlogged = false;
    /* Most of a state is unchanged, and memcmp is fastest on long spans, so it looks closely only where one differs. */
    enum { SPAN = 2048, PIECE = 128 };
    char *state = history_record(history, history->record)->atomic->state;
    const char *before = history->state_before.items;
    for (size_t start = 0; start < history->state_before.count; start += SPAN) {
        const size_t end = MIN(start + SPAN, history->state_before.count);
        if (memcmp(state + start, before + start, end - start) == 0)
            continue;
        for (size_t piece = start; piece < end; piece += PIECE)
            if (memcmp(state + piece, before + piece, MIN(PIECE, end - piece)) != 0)
                blocks_save_from(&history->log, state + piece, before + piece, MIN(PIECE, end - piece));
    }
    history->bytes_compared += history->state_before.count;
    history->state_before.count = 0;
}

NEVER_INLINE void history_open_long(struct lp *lp, struct atomic *unit, struct atomic *atomic,
                                    const struct message *input, const void *body) {
    struct history *history = &lp->history;
    const size_t saved = record_saved_size(atomic);
    char *after =
        history_begin_record(lp, unit, atomic, saved + (input ? ROUND_UP(message_bytes(input), 8) : 0), input);
    memcpy(after, atomic_saved_bytes(atomic), saved);
    if (input) {
        *(struct message *)(after + saved) = *input;
        body_copy(after + saved + sizeof *input, body, input->size);
        if (needs_payload(input->size))
            history_hold_payload(history, body_payload(body));
    }
    if (history_saving_of(history, atomic) != SAVING_WHOLE)
        save_large_state(lp, input, input ? body_data(body, input->size) : NULL);
}

void history_hold_payload(struct history *history, struct payload *payload) {
    VECTOR_PUSH(history->payloads) = (struct logged_payload){history->record, payload};
    if (!payload->is_in_history)
        history->bytes_beside_log += payload->size;
    payload->is_in_history = true;
}

void history_save_large_with_bag(struct lp *lp, struct atomic *atomic) {
    bytes *packed = &lp->history.packed_bag;
    if (history_saving_of(&lp->history, atomic) == SAVING_JOURNAL)
        atomic->has_outgrown_journal = !coast_pack_bag(&lp->bags, atomic->place, packed);
    save_large_state(lp, &(struct message){.size = (uint32_t)packed->count}, packed->items);
}

/* ---- Undoing ---- */

static void undo_send(struct lp *lp, const struct record *record, const struct undo_send *send) {
    const uint32_t sender = record->atomic->place;
    const uint64_t order = send->tick == record->stamp.tick ? record_last_stamp(record).order : order_delayed(sender);
    rollback_recall(lp, (struct stamp){send->tick, order, send->serial}, sender, send->id, send->receiver);
}

static void undo_entries(struct lp *lp, const struct record *record, uint64_t first, uint64_t end) {
    const struct undo_log *log = &lp->history.log;
    while (end > first) {
        const undo_kind kind = *(const undo_kind *)undo_log_at(log, end - sizeof kind);
        if (kind == UNDO_SEND) {
            end -= sizeof(struct undo_send);
            undo_send(lp, record, undo_log_at(log, end));
        } else if (kind == UNDO_EFFECT) {
            end -= sizeof(struct undo_effect);
            effects_undo(&lp->effects, ((const struct undo_effect *)undo_log_at(log, end))->effect);
        } else if (kind == UNDO_ROW) {
            end -= sizeof(struct undo_effect);
            row_log_undo(&lp->sections.log, ((const struct undo_effect *)undo_log_at(log, end))->row);
        } else if (kind == UNDO_SAMPLE) {
            end -= sampler_undo(lp->context.sampler, log, end);
        } else {
            end -= blocks_undo(&lp->context.store, record->atomic->blocks, log, end);
        }
    }
    assert(end == first && "a record's entries fill it exactly");
}

static size_t input_bytes(struct record *record) {
    if (record->flags & RECORD_BAG)
        return sizeof(struct logged_bag) + record_bag(record)->size;
    return record->flags & RECORD_EXTERNAL ? ROUND_UP(message_bytes(record_input(record)), 8) : 0;
}

/* Back to before the record's first transition. */
static void restore(struct lp *lp, struct record *record, uint64_t position) {
    struct atomic *atomic = record->atomic;
    const size_t saved = record_saved_size(atomic);
    const size_t input = input_bytes(record);
    if (!(record->flags & RECORD_SPLIT))
        undo_entries(lp, record, position + sizeof *record + saved + input, position + record_bytes(record));
    copy_short(atomic_saved_bytes(atomic), record + 1, saved);
    if (record->flags & RECORD_IN_JOURNAL) {
        journals_rewind(&lp->history.journals, atomic);
        lp_note(lp, atomic->blocks ? MECHANISM_JOURNAL_WITH_CONTAINERS : MECHANISM_JOURNAL);
        if (atomic->is_parallel)
            lp_note(lp, MECHANISM_JOURNAL_OF_BAGS);
    }
    if (record->flags & RECORD_HALTS)
        halts_lift(&lp->halts, position);
}

static struct message *copy_input(struct lp *lp, const struct message *logged) {
    return message_new(&lp->pending.messages, *logged, logged + 1);
}

static void requeue(struct lp *lp, wd_time tick, uint64_t order, const struct message *logged) {
    if (!input_is_cancelled(logged))
        pending_add(&lp->pending, tick, order, copy_input(lp, logged));
}

/* Queues the inputs of an undone record again, and counts it. */
static void give_back(struct lp *lp, struct record *record) {
    struct history *history = &lp->history;
    enum transition_kind kind = TRANSITION_INTERNAL;
    if (record->flags & RECORD_EXTERNAL) {
        kind = TRANSITION_EXTERNAL;
        requeue(lp, record->stamp.tick, record->stamp.order, record_input(record));
    } else if (record->flags & RECORD_BAG) {
        kind = record_bag(record)->kind;
        FOR_EACH_LOGGED_INPUT(input, record_bag(record)) {
            requeue(lp, record->stamp.tick, input->order, &input->message);
        }
        if (kind != TRANSITION_INTERNAL)
            lp_note(lp, MECHANISM_UNDONE_BAG);
    }
    history->undone[kind] += !(record->flags & RECORD_OUTPUT);
}

static void repeat_input(struct lp *lp, struct record *record) {
    /* The log does not align the data as a model may expect. */
    struct message *copy = copy_input(lp, record_input(record));
    coast_forward(&lp->context, record->atomic, record->stamp.tick,
                  &(wd_message){copy->port, copy->slot, body_data(copy + 1, copy->size), copy->size}, copy->sender);
    message_free(&lp->pending.messages, copy);
    record->atomic->progress.next_order = order_alone(record->atomic->place);
}

static void undo_last(struct lp *lp, struct atomic *unit, const struct stamp *stamp) {
    struct history *history = &lp->history;
    struct record *record = history_record(history, unit->history);
    struct atomic *atomic = record->atomic;
    assert(!stamp_before(&lp->chains, (struct stamp[]){record_last_stamp(record)}, &lp->mattern.gvt) &&
           "nothing before GVT is undone");
    restore(lp, record, unit->history);
    if (record->flags & RECORD_JOINED) {
        record->flags ^= RECORD_JOINED | RECORD_SPLIT;
        history->undone[TRANSITION_INTERNAL]++;
        if (stamp_before(&lp->chains, &record->stamp, stamp)) {
            repeat_input(lp, record);
            return;
        }
    }
    give_back(lp, record);
    if (unit != atomic)
        select_groups_update(&lp->groups, atomic)->progress.next_order = atomic->progress.next_order;
    record->flags |= RECORD_UNDONE;
    unit->history = record->previous;
}

void history_undo_from(struct lp *lp, struct atomic *unit, const struct stamp *stamp) {
    while (history_reaches(lp, unit, stamp))
        undo_last(lp, unit, stamp);
    if (UNLIKELY(lp->history.journals.rewound.count > 0))
        journals_coast(&lp->history.journals, &lp->context);
    pending_schedule(&lp->pending, unit, stamp->tick);
}

/* ---- Memory ---- */

void history_collect(struct lp *lp, uint64_t floor) {
    struct history *history = &lp->history;
    if (floor <= history->log.floor)
        return;
    undo_log_reclaim(&history->log, floor);
    journals_reclaim(&history->journals, floor);
    block_store_reclaim(&lp->context.store, floor);
    size_t freed = 0;
    for (; freed < history->payloads.count && history->payloads.items[freed].position < floor; freed++)
        payload_release(&lp->pending.messages, history->payloads.items[freed].payload);
    VECTOR_DROP_FIRST(history->payloads, freed);
}

void history_clear(struct lp *lp) {
    history_collect(lp, lp->history.log.end);
    history_trim(&lp->history);
}

void history_forget(struct lp *lp, const uint64_t kept[TRANSITION_KINDS]) {
    history_clear(lp);
    for (size_t kind = 0; kind < TRANSITION_KINDS; kind++)
        lp->history.undone[kind] = lp->execution.transitions[kind] - kept[kind];
}

void history_mark_chains(struct lp *lp) {
    FOR_EACH_RECORD(position, &lp->history) {
        chains_mark(&lp->chains, history_record(&lp->history, position)->stamp.order);
    }
}

void history_init(struct history *history, size_t population_bytes, size_t memory_budget) {
    undo_log_init(&history->log);
    journals_init(&history->journals, population_bytes, memory_budget);
}

void history_trim(struct history *history) {
    undo_log_trim(&history->log);
    journals_trim(&history->journals, history->log.floor);
}

size_t history_bytes(const struct history *history) {
    return undo_log_bytes(&history->log) + history->journals.bytes + VECTOR_BYTES(history->payloads);
}

void history_free(struct history *history) {
    free(history->log.items);
    bytes_free(&history->state_before);
    bytes_free(&history->packed_bag);
    journals_free(&history->journals);
    free(history->payloads.items);
}
