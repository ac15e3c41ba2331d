/* An append-only log of all that undoes a transition. Positions only grow, so a link into the part that has been
 * reclaimed is known by being below the floor. */
#pragma once

#include "base/memory.h"

/* Every entry is a multiple of 8 bytes and ends with its kind, since entries are undone backwards. */
typedef uint32_t undo_kind;
enum { UNDO_BYTES, UNDO_BLOCK, UNDO_EFFECT, UNDO_ROW, UNDO_SEND, UNDO_SAMPLE };

/* So many bytes past the end may be written. */
enum { UNDO_LOG_SLACK = 16 };

struct undo_log {
    char *items;
    uint64_t origin; /* the position of items[0] */
    uint64_t floor, end, limit;
    uint32_t roomy_slides; /* in a row */
};

void undo_log_init(struct undo_log *log);
void undo_log_make_room(struct undo_log *log, size_t size);
/* Drops what lies before the position. */
void undo_log_reclaim(struct undo_log *log, uint64_t floor);
/* Gives back all spare memory. */
void undo_log_trim(struct undo_log *log);

/* The pointer lasts until the log next grows or is reclaimed. */
ALWAYS_INLINE void *undo_log_at(const struct undo_log *log, uint64_t position) {
    return log->items + (position - log->origin);
}

ALWAYS_INLINE void *undo_log_extend(struct undo_log *log, size_t size) {
    if (UNLIKELY(log->end + size > log->limit))
        undo_log_make_room(log, size);
    log->end += size;
    return undo_log_at(log, log->end - size);
}

static inline size_t undo_log_bytes(const struct undo_log *log) {
    return log->limit - log->origin;
}
