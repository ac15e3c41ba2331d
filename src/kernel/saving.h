/* The part of history that lies on the event path: writing a transition's record. */
#pragma once

#include "kernel/kernel.h"

void history_save_large_state(struct history *history, const struct message *input, const void *body);
void history_log_changes(struct history *history);
void history_hold_payload(struct history *history, struct payload *payload);

/* Before a transition. A firing has no `input`. */
ALWAYS_INLINE void history_open(struct lp *lp, struct atomic *unit, struct atomic *atomic, const struct message *input,
                                const void *body) {
    struct history *history = &lp->history;
    const size_t saved = record_saved_size(atomic);
    const size_t input_size = input ? ROUND_UP(message_bytes(input), 8) : 0;
    history->record = history->log.end;
    history->records++;
    struct record *record = undo_log_extend(&history->log, sizeof *record + saved + input_size);
    *record = (struct record){unit->history, lp_stamp(lp), atomic, 0, input ? RECORD_EXTERNAL : 0};
    unit->history = history->record;
    /* A group has no state to save but its order, which rides in its member's unused field. */
    if (UNLIKELY(unit != atomic))
        atomic->progress.next_order = unit->progress.next_order;
    char *after = (char *)(record + 1);
    copy_words(after, atomic_saved_bytes(atomic), saved);
    if (input) {
        *(struct message *)(after + saved) = *input;
        body_copy(after + saved + sizeof *input, body, input->size);
        history->joinable_end = history->log.end;
        if (needs_payload(input->size))
            history_hold_payload(history, body_payload(body));
    }
    if (history_saving_of(history, atomic) != SAVING_WHOLE)
        history_save_large_state(history, input, body);
}

/* For a firing right after the delayed input that woke the unit: shares that input's record if it can. Undoing the
 * firing alone then means repeating the input, which must therefore have changed nothing but a small state. */
ALWAYS_INLINE bool history_join(struct history *history, const struct atomic *unit) {
    struct record *record = history_record(history, history->record);
    if (history->log.end != history->joinable_end || unit->group || (record->stamp.order & ORDER_FIRING))
        return false;
    record->flags |= RECORD_JOINED;
    return true;
}

/* In place of a record, for a transition that cannot be undone. A journal must still know of it. */
ALWAYS_INLINE void history_pass(struct lp *lp, const struct atomic *atomic, const struct message *input,
                                const void *data) {
    if (history_saving_of(&lp->history, atomic) == SAVING_JOURNAL)
        journals_note_final(&lp->history.journals, atomic, lp->context.now, input, data);
}

ALWAYS_INLINE void history_note_send(struct history *history, wd_time tick, uint64_t serial, uint32_t id,
                                     uint32_t receiver) {
    *(struct undo_send *)undo_log_extend(&history->log, sizeof(struct undo_send)) =
        (struct undo_send){tick, serial, id, receiver, .kind = UNDO_SEND};
}

static inline void history_note_effect(struct history *history, struct message *effect) {
    *(struct undo_effect *)undo_log_extend(&history->log, sizeof(struct undo_effect)) =
        (struct undo_effect){effect, .kind = UNDO_EFFECT};
}

/* Returns the position of the running transition's record. */
static inline uint64_t history_note_halt(struct history *history) {
    history_record(history, history->record)->flags |= RECORD_HALTS;
    return history->record;
}

/* After the transition. */
ALWAYS_INLINE void history_close(struct history *history) {
    if (UNLIKELY(history->state_before.count > 0))
        history_log_changes(history);
    history_record(history, history->record)->size = (history->log.end - history->record) & (UINT64_MAX >> 8);
}

/* Whether the unit has a transition at or after the stamp, which can be undone. */
ALWAYS_INLINE bool history_reaches(const struct lp *lp, const struct atomic *unit, const struct stamp *stamp) {
    if (LIKELY(unit->progress.last < stamp->tick) || unit->history < lp->history.log.floor)
        return false;
    const struct stamp last = record_last_stamp(history_record(&lp->history, unit->history));
    return !stamp_before(&lp->chains, &last, stamp);
}
