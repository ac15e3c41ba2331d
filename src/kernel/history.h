/* What a rank keeps so that it can undo its speculative transitions. Each has a record in the undo log, and the records
 * of one unit are linked, newest first. saving.h writes them. */
#pragma once

#include "kernel/journal.h"
#include "runtime/context.h"

struct lp;

/* How the state before a transition is kept. */
enum saving {
    SAVING_WHOLE,   /* the record has a copy */
    SAVING_JOURNAL, /* a large state is copied only now and then: see journal.h */
    SAVING_CHANGES, /* any other large state is compared afterwards with a copy, and the pieces that differ are logged
                     */
};

enum { LARGEST_STATE_SAVED_WHOLE = 1024 };

enum record_flags {
    RECORD_EXTERNAL = 1,
    RECORD_HALTS = 2,
    RECORD_UNDONE = 4,
    RECORD_BAG = 8, /* of a Parallel atomic's transition */
    RECORD_IN_JOURNAL = 16,
    RECORD_JOINED = 32,  /* it also covers the firing that its input caused, and the entries are that firing's */
    RECORD_SPLIT = 64,   /* it was joined, and that firing and its entries have been undone */
    RECORD_OUTPUT = 128, /* of a Parallel atomic's output */
};

/* Followed by the atomic's progress, by its state if that is saved whole, and by the input or bag if there was one.
 * Then come the entries: one for each message that it sent, effect that it emitted, and change to a container. */
struct record {
    uint64_t previous; /* of the same unit */
    struct stamp stamp;
    struct atomic *atomic;
    uint32_t flags;
    uint32_t words; /* its length with all that follows, in units of 8 bytes */
};

/* Followed by `size` bytes of logged inputs. */
struct logged_bag {
    uint64_t size;
    enum transition_kind kind;
};

/* Followed by its body, padded to 8 bytes. */
struct logged_input {
    uint64_t order;
    struct message message;
};

struct undo_send {
    wd_time tick;
    uint64_t serial;
    uint32_t id, receiver; /* a place */
    uint32_t unused;
    undo_kind kind;
};

struct undo_effect {
    union {
        struct message *effect;
        uint64_t row; /* a position in the log of rows */
    };
    uint32_t unused;
    undo_kind kind;
};

/* A payload that the record at a position holds. */
struct logged_payload {
    uint64_t position;
    struct payload *payload;
};

struct history {
    struct undo_log log;
    uint64_t record;           /* the position of the running transition's */
    uint64_t bare_end;         /* where that record ends while it has no entries; 0 if its state is large */
    uint64_t bytes_beside_log; /* taken by journals and payloads, ever */
    uint64_t bytes_compared;   /* under SAVING_CHANGES, ever */
    bytes state_before;        /* of the running transition, under SAVING_CHANGES */
    bytes packed_bag;          /* of the running transition, for its journal */
    struct journals journals;
    VECTOR(struct logged_payload) payloads;
    uint64_t records; /* ever */
    uint64_t undone[TRANSITION_KINDS];
};

ALWAYS_INLINE struct record *history_record(const struct history *history, uint64_t position) {
    return undo_log_at(&history->log, position);
}

static inline uint64_t record_bytes(const struct record *record) {
    return (uint64_t)record->words * 8;
}

#define FOR_EACH_RECORD(position, history) FOR_EACH_RECORD_FROM(position, history, (history)->log.floor)
#define FOR_EACH_RECORD_FROM(position, history, first)                                                                 \
    for (uint64_t position = (first); (position) < (history)->log.end;                                                 \
         (position) += record_bytes(history_record(history, position)))

ALWAYS_INLINE enum saving history_saving_of(const struct history *history, const struct atomic *atomic) {
    const size_t size = atomic->behaviour->saved_size;
    if (LIKELY(size <= LARGEST_STATE_SAVED_WHOLE))
        return SAVING_WHOLE;
    return size >= history->journals.least_state && !atomic->has_outgrown_journal ? SAVING_JOURNAL : SAVING_CHANGES;
}

/* How much of the atomic a record holds. */
ALWAYS_INLINE size_t record_saved_size(const struct atomic *atomic) {
    const size_t size = atomic->behaviour->saved_size;
    return LIKELY(size <= LARGEST_STATE_SAVED_WHOLE) ? size : sizeof atomic->progress;
}

/* Of an external transition. */
static inline struct message *record_input(struct record *record) {
    return (struct message *)((char *)(record + 1) + record_saved_size(record->atomic));
}

/* Of the last transition that the record covers. */
static inline struct stamp record_last_stamp(const struct record *record) {
    if (record->flags & RECORD_JOINED)
        return (struct stamp){record->stamp.tick, order_alone(record->atomic->place)};
    return record->stamp;
}

static inline struct logged_bag *record_bag(struct record *record) {
    return (struct logged_bag *)record_input(record);
}

static inline size_t logged_input_bytes(const struct message *message) {
    return offsetof(struct logged_input, message) + ROUND_UP(message_bytes(message), 8);
}

#define FOR_EACH_LOGGED_INPUT(input, bag)                                                                              \
    for (struct logged_input * (input) = (struct logged_input *)((bag) + 1);                                           \
         (char *)(input) < (char *)((bag) + 1) + (bag)->size;                                                          \
         (input) = (struct logged_input *)((char *)(input) + logged_input_bytes(&(input)->message)))

/* A record's input that is cancelled after it was delivered is only marked, and waits to be undone. */
static inline bool input_is_cancelled(const struct message *logged) {
    return logged->kind == MESSAGE_ANTI;
}

static inline void input_cancel(struct message *logged) {
    logged->kind = MESSAGE_ANTI;
}

/* The same input has come again, with a new id. */
static inline void input_renew(struct message *logged, uint32_t id) {
    logged->kind = MESSAGE_INPUT;
    logged->id = id;
}

/* Undoes a unit's transitions from the stamp on. Their inputs are queued again, unless they are cancelled, and what
 * they sent is passed to rollback_recall. */
void history_undo_from(struct lp *lp, struct atomic *unit, const struct stamp *stamp);
/* Fossil collection: frees all that lies before a position in the log. */
void history_collect(struct lp *lp, uint64_t floor);
/* Frees it all, journals included. */
void history_clear(struct lp *lp);
/* The same, when the run falls back. All transitions but so many of each kind then count as undone. */
void history_forget(struct lp *lp, const uint64_t kept[TRANSITION_KINDS]);
void history_mark_chains(struct lp *lp);

void history_init(struct history *history, size_t population_bytes, size_t memory_budget);
/* Gives back what is only kept for reuse. */
void history_trim(struct history *history);
size_t history_bytes(const struct history *history);
void history_free(struct history *history);
