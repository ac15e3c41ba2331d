/* The part of history that lies on the event path: writing a transition's record. */
#pragma once

#include "kernel/kernel.h"

/* Most states and inputs are this short, and are copied inline. */
enum { LONGEST_SHORT_STATE = 288, INPUT_GRAIN = 16 };

void history_open_long(struct lp *lp, struct atomic *unit, struct atomic *atomic, const struct message *input,
                       const void *body);
void history_hold_payload(struct history *history, struct payload *payload);
void history_save_large_with_bag(struct lp *lp, struct atomic *atomic);
void history_close_large(struct lp *lp);

/* Returns where the rest of the record goes, which takes `size` bytes. */
ALWAYS_INLINE char *history_begin_record(struct lp *lp, struct atomic *unit, struct atomic *atomic, size_t size,
                                         bool has_input) {
    struct history *history = &lp->history;
    const uint64_t position = history->log.end;
    struct record *record = undo_log_extend(&history->log, sizeof *record + size);
    history->record = position;
    history->bare_end = position + sizeof *record + size;
    history->records++;
    record->previous = unit->history;
    record->stamp = lp_stamp(lp);
    record->atomic = atomic;
    record->flags = has_input ? RECORD_EXTERNAL : 0;
    record->words = (uint32_t)((sizeof *record + size) / 8);
    unit->history = position;
    /* A group has no state to save but its order, which rides in its member's unused field. */
    if (UNLIKELY(unit != atomic))
        atomic->progress.next_order = unit->progress.next_order;
    return (char *)(record + 1);
}

/* In overlapping pieces as long as the progress, so that a small state takes no loop. */
ALWAYS_INLINE void copy_short_state(char *to, const char *from, size_t size) {
    enum { PIECE = sizeof(struct progress) };
    size_t done = 0;
    do {
        memcpy(to + done, from + done, PIECE);
        __asm__ volatile("" : "+r"(done)); /* or the compiler turns the loop into a call */
        done += PIECE;
    } while (done + PIECE < size);
    memcpy(to + size - PIECE, from + size - PIECE, PIECE);
}

/* Before a transition. A firing has no input. `has_input` says so as a constant, which a test of the pointer is not. */
ALWAYS_INLINE void history_open(struct lp *lp, struct atomic *unit, struct atomic *atomic, bool has_input,
                                const struct message *input, const void *body) {
    const size_t saved = atomic->behaviour->saved_size;
    const size_t data = has_input ? input->size : 0;
    if (UNLIKELY(saved > LONGEST_SHORT_STATE) || needs_payload(data)) {
        history_open_long(lp, unit, atomic, input, body);
        return;
    }
    char *after =
        history_begin_record(lp, unit, atomic, saved + (has_input ? sizeof *input + ROUND_UP(data, 8) : 0), has_input);
    copy_short_state(after, atomic_saved_bytes(atomic), saved);
    if (!has_input)
        return;
    char *logged = after + saved;
    memcpy(logged, input, sizeof *input);
    /* A body's memory comes in whole grains, and the log has room past its end. So the shortest bodies, whose sizes
     * often vary, are all copied alike. */
    _Static_assert(INPUT_GRAIN <= (int)POOL_GRAIN && INPUT_GRAIN <= (int)ATOMIC_ALIGNMENT &&
                       INPUT_GRAIN <= (int)UNDO_LOG_SLACK,
                   "a whole grain can be read from a body, and written to the log");
    if (LIKELY(data <= INPUT_GRAIN))
        memcpy(logged + sizeof *input, data > 0 ? body : input, INPUT_GRAIN);
    else
        copy_short(logged + sizeof *input, body, data);
}

/* Before a Parallel atomic's transition, while its tidy bag has not been taken. The caller sets the logged bag's kind.
 */
ALWAYS_INLINE struct logged_bag *history_open_bag(struct lp *lp, struct atomic *atomic, uint32_t address) {
    struct history *history = &lp->history;
    const struct bags *bags = &lp->bags;
    const size_t saved = record_saved_size(atomic);
    char *after = history_begin_record(lp, atomic, atomic, saved + sizeof(struct logged_bag), false);
    copy_short_state(after, atomic_saved_bytes(atomic), saved);
    const uint64_t inputs = history->log.end;
    FOR_EACH_LINK(link, bags, atomic->place) {
        const struct letter *letter = bags_letter(bags, link);
        struct logged_input *input =
            undo_log_extend(&history->log, sizeof *input + ROUND_UP(body_size(letter->size), 8));
        input->order = letter_postmark(letter)->order;
        bags_fill_in(bags, link, address, &input->message);
        /* As in history_open. */
        if (LIKELY(letter->size <= INPUT_GRAIN))
            memcpy(input + 1, letter_body(letter), INPUT_GRAIN);
        else
            body_copy(input + 1, letter_body(letter), letter->size);
        if (needs_payload(letter->size))
            history_hold_payload(history, body_payload(letter_body(letter)));
    }
    struct record *record = history_record(history, history->record);
    record->flags = RECORD_BAG;
    record->words = (uint32_t)((history->log.end - history->record) / 8);
    history->bare_end = history->log.end;
    if (UNLIKELY(atomic->behaviour->saved_size > LARGEST_STATE_SAVED_WHOLE))
        history_save_large_with_bag(lp, atomic);
    struct logged_bag *bag = undo_log_at(&history->log, inputs - sizeof *bag);
    bag->size = history->log.end - inputs;
    return bag;
}

/* For a firing right after the delayed input that woke the unit: shares that input's record if it can. Undoing the
 * firing alone then means repeating the input, which must therefore have changed nothing but a small state. */
ALWAYS_INLINE bool history_join(struct history *history, const struct atomic *unit) {
    struct record *record = history_record(history, history->record);
    if (history->log.end != history->bare_end || unit->group || (record->stamp.order & ORDER_FIRING))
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
    struct undo_send *send = undo_log_extend(&history->log, sizeof *send);
    send->tick = tick;
    send->serial = serial;
    send->id = id;
    send->receiver = receiver;
    send->kind = UNDO_SEND;
}

static inline void history_note_effect(struct history *history, struct message *effect) {
    *(struct undo_effect *)undo_log_extend(&history->log, sizeof(struct undo_effect)) =
        (struct undo_effect){.effect = effect, .kind = UNDO_EFFECT};
}

ALWAYS_INLINE void history_note_row(struct history *history, uint64_t row) {
    *(struct undo_effect *)undo_log_extend(&history->log, sizeof(struct undo_effect)) =
        (struct undo_effect){.row = row, .kind = UNDO_ROW};
}

/* Returns the position of the running transition's record. */
static inline uint64_t history_note_halt(struct history *history) {
    history_record(history, history->record)->flags |= RECORD_HALTS;
    return history->record;
}

/* After the transition. */
ALWAYS_INLINE void history_close(struct lp *lp) {
    struct history *history = &lp->history;
    if (history->log.end == history->bare_end)
        return;
    if (UNLIKELY(history->bare_end == 0))
        history_close_large(lp);
    history_record(history, history->record)->words = (uint32_t)((history->log.end - history->record) / 8);
}

/* Whether the unit has a transition at or after the stamp, which can be undone. */
ALWAYS_INLINE bool history_reaches(const struct lp *lp, const struct atomic *unit, const struct stamp *stamp) {
    /* An output is no transition, so `last` does not tell of it. */
    if (LIKELY(unit->progress.last < stamp->tick && !atomic_awaits_transition(unit)) || unit->is_interior ||
        unit->history < lp->history.log.floor)
        return false;
    const struct stamp last = record_last_stamp(history_record(&lp->history, unit->history));
    return !stamp_before(&lp->chains, &last, stamp);
}
