#include "runtime/undo_log.h"

enum { FIRST_POSITION = 8, LEAST_CAPACITY = 4096, KEPT_CAPACITY = 4 << 20, SLIDES_TO_SHRINK = 64 };
enum { WRITTEN_FOR_A_BYTE_SLID = 16 };

void undo_log_init(struct undo_log *log) {
    *log = (struct undo_log){NULL, FIRST_POSITION, FIRST_POSITION, FIRST_POSITION, FIRST_POSITION};
}

static void set_capacity(struct undo_log *log, size_t capacity) {
    log->items = reallocate(log->items, capacity + UNDO_LOG_SLACK);
    log->limit = log->origin + capacity;
}

void undo_log_make_room(struct undo_log *log, size_t size) {
    const size_t used = log->end - log->origin;
    set_capacity(log, MAX(LEAST_CAPACITY, used + used / 2 + size));
}

static void slide_down(struct undo_log *log) {
    if (log->end > log->floor)
        memmove(log->items, undo_log_at(log, log->floor), log->end - log->floor);
    log->limit += log->floor - log->origin;
    log->origin = log->floor;
}

void undo_log_trim(struct undo_log *log) {
    slide_down(log);
    set_capacity(log, log->end - log->floor);
}

void undo_log_reclaim(struct undo_log *log, uint64_t floor) {
    log->floor = floor;
    const size_t live = log->end - floor;
    const size_t capacity = undo_log_bytes(log);
    const size_t dead = floor - log->origin;
    const size_t used = dead + live;
    /* Sliding the live end down must cost a small fraction of what writing the log did, unless a long log would
     * otherwise have to grow. */
    const bool is_cramped = capacity > KEPT_CAPACITY && used + live > capacity;
    if (dead == 0 || dead < (is_cramped ? live : WRITTEN_FOR_A_BYTE_SLID * live))
        return;
    slide_down(log);
    /* Growing again costs page faults, so a short lull frees nothing. */
    log->roomy_slides = capacity > KEPT_CAPACITY && used < capacity / 4 ? log->roomy_slides + 1 : 0;
    if (log->roomy_slides == SLIDES_TO_SHRINK) {
        set_capacity(log, capacity / 2);
        log->roomy_slides = 0;
    }
}
