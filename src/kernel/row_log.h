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
    bool has_long_chain;
};

struct row_log {
    struct row_block open;
    size_t last; /* where the open block's last row starts, or NO_ROW */
    bool joins;  /* the row that is being made goes on with that one */
    VECTOR(struct row_block) full;
    VECTOR(bytes) spare;
    size_t bytes;        /* of the full blocks and the spare ones */
    size_t undone_bytes; /* since the last purge */
};

void row_log_init(struct row_log *log);
void row_log_free(struct row_log *log);
/* Adds the open block to the full ones, and opens another. */
void row_log_seal(struct row_log *log);

ALWAYS_INLINE struct stamped_row *row_block_at(const struct row_block *block, size_t offset) {
    return (struct stamped_row *)(block->rows.items + offset);
}

/* These two are as in struct row_outlet. A transition's rows for one file are joined, unless that fills the block. */
ALWAYS_INLINE bytes *row_log_begin(struct row_log *log, struct stamp stamp, uint32_t file) {
    struct row_block *open = &log->open;
    if (UNLIKELY(open->end >= ROW_BLOCK_BYTES))
        row_log_seal(log);
    const struct stamped_row *last = log->last == NO_ROW ? NULL : row_block_at(open, log->last);
    log->joins = last && last->order == stamp.order && last->serial == stamp.serial && last->tick == stamp.tick &&
                 last->file == file;
    if (log->joins) {
        open->rows.count = log->last + sizeof *last + last->size;
    } else {
        open->rows.count = open->end;
        bytes_extend(&open->rows, sizeof *last);
    }
    return &open->rows;
}

/* Returns how much the log has grown. */
ALWAYS_INLINE size_t row_log_end(struct row_log *log, const struct chains *chains, struct stamp stamp, uint32_t file) {
    struct row_block *open = &log->open;
    const size_t count = open->rows.count;
    const size_t former_end = open->end;
    memset(bytes_room(&open->rows, 8), 0, 8); /* no unset byte leaves the rank */
    open->end = ROUND_UP(count, 8);
    if (!log->joins) {
        log->last = former_end;
        *row_block_at(open, former_end) = (struct stamped_row){stamp.tick, stamp.order, stamp.serial, file};
        open->has_long_chain |= (stamp.order & ORDER_LONG) != 0;
        if (UNLIKELY(stamp.tick <= open->least.tick))
            open->least = stamp_min(chains, open->least, stamp);
    }
    row_block_at(open, log->last)->size = (uint32_t)(count - log->last - sizeof(struct stamped_row));
    return open->end - former_end;
}

static inline uint64_t row_log_last_position(const struct row_log *log) {
    return log->open.position + log->last;
}

void row_log_undo(struct row_log *log, uint64_t position);

/* Moves the block's rows that lie before the bound to `taken`, and adds their sizes to those of their files. */
void row_block_take(struct row_block *block, const struct chains *chains, struct stamp bound, bytes *taken,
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
