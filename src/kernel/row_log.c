#include "kernel/row_log.h"

#include <assert.h>

enum { MOST_SPARE_BLOCKS = 128, LEAST_UNDONE_BYTES_TO_PURGE = 1 << 20 };
/* The row that fills a block seldom needs more. */
enum { USUAL_CAPACITY = ROW_BLOCK_BYTES + 1024 };

static void open_block(struct row_log *log, bytes buffer) {
    log->open = (struct row_block){buffer, .position = log->open.position + log->open.end, .least = STAMP_NEVER};
    log->last = NO_ROW;
}

void row_log_init(struct row_log *log) {
    *log = (struct row_log){0};
    open_block(log, (bytes){0});
}

void row_log_seal(struct row_log *log) {
    VECTOR_PUSH(log->full) = log->open;
    log->bytes += log->open.rows.capacity;
    if (log->spare.count == 0) {
        open_block(log, (bytes){allocate(USUAL_CAPACITY), 0, USUAL_CAPACITY});
        return;
    }
    open_block(log, log->spare.items[--log->spare.count]);
    log->bytes -= log->open.rows.capacity;
}

void row_log_undo(struct row_log *log, uint64_t position) {
    size_t first = position >= log->open.position ? log->full.count : 0;
    for (size_t end = log->full.count; first + 1 < end;) {
        const size_t middle = first + (end - first) / 2;
        *(log->full.items[middle].position <= position ? &first : &end) = middle;
    }
    const struct row_block *block = row_log_block(log, first);
    assert(position >= block->position + block->first && position < block->position + block->end);
    struct stamped_row *row = row_block_at(block, position - block->position);
    row->file = ROW_GONE;
    log->undone_bytes += row_bytes(row);
}

/* Most of a block's rows mostly lie before the bound. Returns where the first other row starts, or one that is gone. */
static size_t skip_early_rows(const struct row_block *block, wd_time bound, uint64_t *file_sizes) {
    const char *const rows = block->rows.items;
    const size_t end = block->end;
    size_t offset = block->first;
    for (const struct stamped_row *row = NULL; offset < end; offset += row_bytes(row)) {
        row = (const struct stamped_row *)(rows + offset);
        if (row->tick >= bound || row->file == ROW_GONE)
            break;
        file_sizes[row->file] += row->size;
    }
    return offset;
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
        const struct stamp stamp = {row->tick, row->order, row->serial};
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
    block->least = least;
    block->has_long_chain &= first < end;
}

void row_block_take(struct row_block *block, const struct chains *chains, struct stamp bound, bytes *taken,
                    uint64_t *file_sizes) {
    const size_t early_end = skip_early_rows(block, bound.tick, file_sizes);
    bytes_append(taken, block->rows.items + block->first, early_end - block->first);
    block->first = early_end;
    remove_rows(block, chains, bound, taken, file_sizes);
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
    if (log->open.first == log->open.end) {
        bytes_free(&log->open.rows);
        open_block(log, (bytes){0});
    }
}

void row_log_free(struct row_log *log) {
    free_spare_blocks(log);
    for (size_t i = 0; i < row_log_block_count(log); i++)
        bytes_free(&row_log_block(log, i)->rows);
    free(log->full.items);
    free(log->spare.items);
}
