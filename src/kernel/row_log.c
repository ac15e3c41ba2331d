#include "kernel/row_log.h"

#include <assert.h>

enum { MOST_SPARE_BLOCKS = 128, LEAST_UNDONE_BYTES_TO_PURGE = 1 << 20 };
/* The row that fills a block seldom needs more. */
enum { USUAL_CAPACITY = ROW_BLOCK_BYTES + 1024 };

/* Buffers start as zeros, since the padding of rows goes to other ranks. */
static void open_block(struct row_log *log) {
    bytes buffer = {0};
    if (log->spare.count > 0) {
        buffer = log->spare.items[--log->spare.count];
        log->bytes -= buffer.capacity;
    } else {
        buffer = (bytes){allocate_zeroed(USUAL_CAPACITY, 1), 0, USUAL_CAPACITY};
    }
    log->open = (struct row_block){buffer, .position = log->open.position + log->open.end, .least = STAMP_NEVER};
    log->last = NO_ROW;
}

void row_log_init(struct row_log *log) {
    *log = (struct row_log){0};
    open_block(log);
}

bytes *row_log_begin_unusual(struct row_log *log, const struct chains *chains) {
    struct row_block *open = &log->open;
    const struct stamped_row *row = row_block_at(open, log->next);
    open->least = stamp_min(chains, open->least, row_stamp(row));
    open->has_long_chain |= (row->order & ORDER_LONG) != 0;
    open->is_unsorted |= log->next > 0;
    open->is_mixed |= row->file != row_block_at(open, 0)->file;
    return &open->rows;
}

void row_log_seal(struct row_log *log) {
    memset(bytes_room(&log->open.rows, 8), 0, 8);
    VECTOR_PUSH(log->full) = log->open;
    log->bytes += log->open.rows.capacity;
    open_block(log);
}

void row_log_undo(struct row_log *log, uint64_t position) {
    size_t first = position >= log->open.position ? log->full.count : 0;
    for (size_t end = log->full.count; first + 1 < end;) {
        const size_t middle = first + (end - first) / 2;
        *(log->full.items[middle].position <= position ? &first : &end) = middle;
    }
    struct row_block *block = row_log_block(log, first);
    block->is_mixed = true;
    assert(position >= block->position + block->first && position < block->position + block->end);
    struct stamped_row *row = row_block_at(block, position - block->position);
    row->file = ROW_GONE;
    log->undone_bytes += row_bytes(row);
}

/* With no `taken`, the rows are dropped. */
ALWAYS_INLINE void remove_rows(struct row_block *block, const struct chains *chains, struct stamp bound, bytes *taken,
                               uint64_t *file_sizes) {
    char *const rows = block->rows.items;
    const size_t end = block->end;
    size_t first = end;
    struct stamp least = STAMP_NEVER;
    for (size_t offset = block->first, size = 0; offset < end; offset += size) {
        struct stamped_row *row = (struct stamped_row *)(rows + offset);
        const struct stamp stamp = row_stamp(row);
        size = row_bytes(row);
        if (UNLIKELY(row->file == ROW_GONE))
            continue;
        if (!stamp_before(chains, &stamp, &bound)) {
            first = MIN(first, offset);
            least = stamp_min(chains, least, stamp);
            continue;
        }
        if (taken) {
            file_sizes[row->file] += row->size;
            copy_short(bytes_extend(taken, size), row, size);
        }
        row->file = ROW_GONE;
    }
    block->first = first;
    block->is_mixed = true;
    block->least = least;
    block->has_long_chain &= first < end;
}

bytes row_block_take(struct row_block *block, const struct chains *chains, struct stamp bound, bytes *room,
                     uint64_t *file_sizes) {
    if (block->is_mixed || block->latest >= bound.tick) {
        room->count = 0;
        remove_rows(block, chains, bound, room, file_sizes);
        return *room;
    }
    file_sizes[row_block_at(block, 0)->file] += block->text_bytes;
    block->first = block->end;
    remove_rows(block, chains, bound, NULL, NULL);
    return (bytes){block->rows.items, block->end};
}

void row_block_drop(struct row_block *block, const struct chains *chains, struct stamp bound) {
    remove_rows(block, chains, bound, NULL, NULL);
}

/* A block that holds only undone rows would otherwise stay until GVT reaches them, which may be never. */
static void purge(struct row_log *log, const struct chains *chains) {
    for (size_t i = 0; i < row_log_block_count(log); i++)
        row_block_drop(row_log_block(log, i), chains, (struct stamp){0});
    log->undone_bytes = 0;
}

static void free_block(struct row_log *log, bytes buffer) {
    log->bytes -= buffer.capacity;
    bytes_free(&buffer);
}

static void release_empty_blocks(struct row_log *log) {
    /* Rows have left the open block, and its least stamp may have passed the last of them. */
    if (log->open.is_mixed)
        log->last = NO_ROW;
    size_t kept = 0;
    for (size_t i = 0; i < log->full.count; i++) {
        const struct row_block *block = &log->full.items[i];
        if (block->first < block->end)
            log->full.items[kept++] = *block;
        else if (block->rows.capacity == USUAL_CAPACITY && log->spare.count < MOST_SPARE_BLOCKS)
            VECTOR_PUSH(log->spare) = block->rows;
        else
            free_block(log, block->rows);
    }
    log->full.count = kept;
}

void row_log_tidy(struct row_log *log, const struct chains *chains) {
    if (log->undone_bytes > log->bytes / 2 + LEAST_UNDONE_BYTES_TO_PURGE)
        purge(log, chains);
    release_empty_blocks(log);
}

static void free_spare_blocks(struct row_log *log) {
    while (log->spare.count > 0)
        free_block(log, log->spare.items[--log->spare.count]);
}

void row_log_trim(struct row_log *log, const struct chains *chains) {
    purge(log, chains);
    release_empty_blocks(log);
    free_spare_blocks(log);
}

void row_log_free(struct row_log *log) {
    free_spare_blocks(log);
    for (size_t i = 0; i < row_log_block_count(log); i++)
        bytes_free(&row_log_block(log, i)->rows);
    free(log->full.items);
    free(log->spare.items);
}
