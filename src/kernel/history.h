/* What the undo log holds for each speculative transition, and how one is undone. */
#pragma once

#include "kernel/kernel.h"

enum record_flags {
    RECORD_EXTERNAL = 1,
    RECORD_HALTS = 2,
    RECORD_UNDONE = 4,
    RECORD_CANCELLED = 8, /* its input is, and it waits to be undone */
    RECORD_IN_JOURNAL = 16,
    RECORD_JOINED = 32, /* it also covers the firing that its input caused, and the entries are that firing's */
    RECORD_SPLIT = 64,  /* that firing and its entries have been undone */
};

/* Above this, a state has a journal, or is compared afterwards with a copy that stays in cache so that only its changes
 * are logged. */
enum { LARGEST_STATE_SAVED_WHOLE = 1024 };

/* Followed by the saved progress and state, by the input if there was one, and then by entries. */
struct record {
    uint64_t previous; /* of the same unit */
    struct stamp stamp;
    struct atomic *atomic;
    uint64_t size : 56, flags : 8;
};

struct undo_send {
    wd_time tick;
    uint64_t serial;
    uint32_t id, receiver; /* a place */
    uint32_t unused;
    undo_kind kind;
};

struct undo_effect {
    struct message *effect;
    uint32_t unused;
    undo_kind kind;
};

/* The port of an effect that was undone. */
enum { EFFECT_UNDONE = UINT16_MAX };

ALWAYS_INLINE struct record *history_record(const struct lp *lp, uint64_t position) {
    return undo_log_at(&lp->log, position);
}

ALWAYS_INLINE size_t history_saved_size(const struct atomic *atomic) {
    const size_t size = atomic->behaviour->saved_size;
    return LIKELY(size <= LARGEST_STATE_SAVED_WHOLE) ? size : sizeof atomic->progress;
}

/* Of an external transition. */
static inline struct message *history_input(struct record *record) {
    return (struct message *)((char *)(record + 1) + history_saved_size(record->atomic));
}

/* Of the last transition that the record covers. */
static inline struct stamp history_last_stamp(const struct record *record) {
    return record->flags & RECORD_JOINED ? (struct stamp){record->stamp.tick, order_alone(record->atomic->place)}
                                         : record->stamp;
}

#define FOR_EACH_RECORD(position, lp)                                                                                  \
    for (uint64_t position = (lp)->log.floor; (position) < (lp)->log.end;                                              \
         (position) += history_record(lp, position)->size)

static inline bool history_keeps_journal(const struct lp *lp, const struct atomic *atomic) {
    return UNLIKELY(atomic->behaviour->saved_size >= lp->journals.least_state) && !atomic->blocks;
}

void history_save_large_state(struct lp *lp, struct record *record);
void history_log_changes(struct lp *lp);

ALWAYS_INLINE void history_open(struct lp *lp, struct atomic *unit, struct atomic *atomic, const struct message *input,
                                const void *data) {
    const size_t saved = history_saved_size(atomic);
    const size_t input_size = input ? ROUND_UP(message_bytes(input), 8) : 0;
    lp->record = lp->log.end;
    struct record *record = undo_log_extend(&lp->log, sizeof *record + saved + input_size);
    *record = (struct record){unit->history, lp_stamp(lp), atomic, 0, input ? RECORD_EXTERNAL : 0};
    unit->history = lp->record;
    /* A group's order is saved in its member's slot. */
    if (UNLIKELY(unit != atomic))
        atomic->progress.next_order = unit->progress.next_order;
    char *after = (char *)(record + 1);
    copy_words(after, atomic_saved_bytes(atomic), saved);
    if (input) {
        *(struct message *)(after + saved) = *input;
        copy_short(after + saved + sizeof *input, data, input->size);
    }
    if (input)
        lp->joinable_end = lp->log.end;
    if (UNLIKELY(saved != atomic->behaviour->saved_size))
        history_save_large_state(lp, record);
}

/* For a firing right after the input that woke the unit: shares that input's record if it can. Undoing the firing
 * alone then means repeating the input, which must therefore have changed nothing but a small state. */
ALWAYS_INLINE bool history_join(struct lp *lp, const struct atomic *unit) {
    struct record *record = history_record(lp, lp->record);
    if (lp->log.end != lp->joinable_end || unit->group || (record->stamp.order & ORDER_FIRING))
        return false;
    record->flags |= RECORD_JOINED;
    return true;
}

/* In place of a record, for a transition that cannot be undone. */
ALWAYS_INLINE void history_pass(struct lp *lp, const struct atomic *atomic, const struct message *input,
                                const void *data) {
    if (history_keeps_journal(lp, atomic))
        journals_note_final(&lp->journals, atomic, lp->context.now, input, data);
}

ALWAYS_INLINE void history_close(struct lp *lp) {
    if (UNLIKELY(lp->state_before.count > 0))
        history_log_changes(lp);
    history_record(lp, lp->record)->size = (lp->log.end - lp->record) & (UINT64_MAX >> 8);
}

/* Whether the unit has a transition at or after the stamp, which can be undone. */
ALWAYS_INLINE bool history_reaches(const struct lp *lp, const struct atomic *unit, const struct stamp *stamp) {
    if (LIKELY(unit->progress.last < stamp->tick) || unit->history < lp->log.floor)
        return false;
    const struct stamp last = history_last_stamp(history_record(lp, unit->history));
    return !stamp_before(&lp->chains, &last, stamp);
}

/* Queues the inputs again, unless they are cancelled. What was sent within the rank joins the `cancellations`. */
void history_undo_from(struct lp *lp, struct atomic *unit, const struct stamp *stamp);
void history_mark_chains(struct lp *lp);
