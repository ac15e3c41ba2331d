/* A rank's rows, in the order in which it made them, until they are undone or GVT has passed them.
 *
 * That order is nearly the order of their stamps. So the log is a list of blocks, each of which knows its least stamp,
 * and few blocks need a look to find all rows before a new GVT. */
#pragma once

#include "runtime/row_sink.h"
#include "time/stamp.h"

/* A block is full once it has so many. */
enum { ROW_BLOCK_BYTES = 16 << 10 };

/* In place of the file of a row that was undone or taken. */
#define ROW_GONE UINT32_MAX
#define NO_ROW SIZE_MAX

struct row_block {
    bytes rows;
    size_t first, end;  /* the rows before the first are gone, and what lies past the end is not a whole row */
    uint64_t position;  /* of its start, among all bytes that the log has ever held */
    struct stamp least; /* no row that is left lies before it */
    wd_time latest;     /* nor after this tick */
    bool has_long_chain;
    bool is_unsorted;  /* its rows may be out of order */
    bool is_mixed;     /* its rows are for several files, or some are gone */
    size_t text_bytes; /* in its rows, unless it is mixed */
};

struct row_log {
    struct row_block open;
    size_t last; /* where the open block's last whole row starts, or NO_ROW */
    size_t next; /* where the row that is being made starts: there, or at the block's end */
    VECTOR(struct row_block) full;
    VECTOR(bytes) spare;
    size_t bytes;        /* of the full blocks and the spare ones */
    size_t undone_bytes; /* since the last purge */
};

void row_log_init(struct row_log *log);
/* It may also be all zeros. */
void row_log_free(struct row_log *log);

ALWAYS_INLINE struct stamped_row *row_block_at(const struct row_block *block, size_t offset) {
    return (struct stamped_row *)(block->rows.items + offset);
}

/* The rare half of the next: for a row that may change what the block knows of its rows. */
bytes *row_log_begin_unusual(struct row_log *log, const struct chains *chains);

/* These two are as in struct row_outlet. A transition's rows for one file become one, unless a block ends between. */
ALWAYS_INLINE bytes *row_log_begin(struct row_log *log, const struct chains *chains, struct stamp stamp,
                                   uint32_t file) {
    struct row_block *open = &log->open;
    const struct stamped_row *last = log->last == NO_ROW ? NULL : row_block_at(open, log->last);
    bool follows = LIKELY(last && last->file == file) && stamp.tick >= last->tick;
    if (follows && stamp.tick == last->tick) {
        if (stamp.order == last->order && stamp.serial == last->serial) {
            log->next = log->last;
            open->rows.count = log->last + sizeof *last + last->size;
            return &open->rows;
        }
        follows = !(last->order & ORDER_LONG) &&
                  (stamp.order > last->order || (stamp.order == last->order && stamp.serial > last->serial));
    }
    log->next = open->end;
    open->rows.count = open->end + sizeof *last;
    open->latest = MAX(open->latest, stamp.tick);
    *row_block_at(open, open->end) = (struct stamped_row){stamp.tick, stamp.order, stamp.serial, file};
    return LIKELY(follows && !(stamp.order & ORDER_LONG)) ? &open->rows : row_log_begin_unusual(log, chains);
}

/* Returns how much the log has grown. If the open block is then full, row_log_seal must follow. */
ALWAYS_INLINE size_t row_log_end(struct row_log *log) {
    struct row_block *open = &log->open;
    struct stamped_row *row = row_block_at(open, log->next);
    const size_t size = open->rows.count - log->next - sizeof *row;
    const size_t former_end = open->end;
    open->text_bytes += size - row->size;
    open->end = ROUND_UP(open->rows.count, 8);
    row->size = (uint32_t)size;
    log->last = log->next;
    return open->end - former_end;
}

ALWAYS_INLINE bool row_log_is_full(const struct row_log *log) {
    return log->open.end >= ROW_BLOCK_BYTES;
}

/* Adds the open block to the full ones, and opens another. */
void row_log_seal(struct row_log *log);

/* Of the row that was begun last, until the block is sealed. */
static inline uint64_t row_log_last_position(const struct row_log *log) {
    return log->open.position + log->next;
}

void row_log_undo(struct row_log *log, uint64_t position);

/* Takes the block's rows that lie before the bound, and adds their sizes to those of their files. Returns them where
 * they lie, or else gathered in `room`. They last until either changes. */
bytes row_block_take(struct row_block *block, const struct chains *chains, struct stamp bound, bytes *room,
                     uint64_t *file_sizes);
/* Drops those rows. */
void row_block_drop(struct row_block *block, const struct chains *chains, struct stamp bound);
/* After either: keeps the empty blocks for reuse. */
void row_log_tidy(struct row_log *log, const struct chains *chains);
/* Frees all memory that holds no row. */
void row_log_trim(struct row_log *log, const struct chains *chains);

/* The full blocks, and then the open one. */
static inline size_t row_log_block_count(const struct row_log *log) {
    return log->full.count + 1;
}

static inline struct row_block *row_log_block(struct row_log *log, size_t number) {
    return number < log->full.count ? &log->full.items[number] : &log->open;
}
