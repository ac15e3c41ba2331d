#include "transport/mailbox.h"

#include <assert.h>

_Static_assert(ATOMIC_BOOL_LOCK_FREE == 2 && ATOMIC_LLONG_LOCK_FREE == 2, "only these work between processes");

/* The rank that holds the lock may have lost its core, so nobody waits long for it. */
enum { TRIES_FOR_THE_LOCK = 2000 };
enum { MOST_BYTES_TO_PREFETCH = 4096 };

/* Begins a cache line, and its parcel follows. The size is written last, and is 0 until then. */
struct slip {
    _Atomic uint64_t size;
};

/* In place of a size: the next parcel did not fit before the ring's end, and lies at its start. */
#define TURN_OVER UINT64_MAX

static struct slip *slip_at(const struct mailbox *mailbox, uint64_t position) {
    return (struct slip *)(mailbox->ring + position % MAILBOX_BYTES);
}

static size_t room_for(size_t size) {
    return ROUND_UP(sizeof(struct slip) + size, MAILBOX_LINE);
}

static uint64_t next_turn(uint64_t position) {
    return ROUND_UP(position + 1, MAILBOX_BYTES);
}

static bool lock(struct mailbox *mailbox) {
    for (int tries = 0; tries < TRIES_FOR_THE_LOCK; tries++)
        if (!atomic_load_explicit(&mailbox->is_locked, memory_order_relaxed) &&
            !atomic_exchange_explicit(&mailbox->is_locked, true, memory_order_acquire))
            return true;
    return false;
}

/* The reader's count is fetched only when the one last seen is not enough, since that is a cache miss. */
static bool is_free_until(struct mailbox *mailbox, uint64_t end) {
    if (end > mailbox->known_freed + MAILBOX_BYTES)
        mailbox->known_freed = atomic_load_explicit(&mailbox->freed, memory_order_acquire);
    return end <= mailbox->known_freed + MAILBOX_BYTES;
}

static uint64_t next_start(const struct mailbox *mailbox, size_t size) {
    const uint64_t turn = next_turn(mailbox->written);
    return mailbox->written + room_for(size) > turn ? turn : mailbox->written;
}

const char *mailbox_next_place(const struct mailbox *mailbox, size_t size) {
    return (const char *)(slip_at(mailbox, next_start(mailbox, size)) + 1);
}

static bool write_parcel(struct mailbox *mailbox, const bytes *parcel) {
    const uint64_t former_end = mailbox->written;
    const uint64_t start = next_start(mailbox, parcel->count);
    const uint64_t end = start + room_for(parcel->count);
    if (!is_free_until(mailbox, end + sizeof(struct slip)))
        return false;
    /* The reader looks there next, and must not take an old parcel's bytes for a size. */
    atomic_store_explicit(&slip_at(mailbox, end)->size, 0, memory_order_relaxed);
    memcpy(slip_at(mailbox, start) + 1, parcel->items, parcel->count);
    atomic_store_explicit(&slip_at(mailbox, start)->size, parcel->count, memory_order_release);
    if (start != former_end)
        atomic_store_explicit(&slip_at(mailbox, former_end)->size, TURN_OVER, memory_order_release);
    mailbox->written = end;
    return true;
}

bool mailbox_try_post(struct mailbox *mailbox, const bytes *parcel) {
    assert(parcel->count > 0 && "a size of 0 means that no parcel has come");
    if (parcel->count > LARGEST_MAILED_PARCEL || !lock(mailbox))
        return false;
    const bool is_posted = write_parcel(mailbox, parcel);
    atomic_store_explicit(&mailbox->is_locked, false, memory_order_release);
    return is_posted;
}

bool mailbox_post(struct mailbox *mailbox, const bytes *parcel) {
    const bool is_posted = mailbox_try_post(mailbox, parcel);
    if (!is_posted)
        atomic_fetch_add_explicit(&mailbox->diverted, 1, memory_order_relaxed);
    return is_posted;
}

static uint64_t next_size(const struct mailbox *mailbox) {
    return atomic_load_explicit(&slip_at(mailbox, mailbox->read)->size, memory_order_acquire);
}

bool mailbox_has_parcel(const struct mailbox *mailbox) {
    return next_size(mailbox) != 0;
}

bool mailbox_open(struct mailbox *mailbox, bytes *parcel) {
    uint64_t size = next_size(mailbox);
    if (size == 0)
        return false;
    if (size == TURN_OVER) {
        mailbox->read = next_turn(mailbox->read);
        size = next_size(mailbox);
    }
    atomic_store_explicit(&mailbox->freed, mailbox->read, memory_order_release);
    struct slip *slip = slip_at(mailbox, mailbox->read);
    /* These lines are in another core's cache, and asking for all at once overlaps the waits. */
    for (size_t offset = MAILBOX_LINE; offset <= MIN(room_for(size), MOST_BYTES_TO_PREFETCH); offset += MAILBOX_LINE)
        __builtin_prefetch(slip_at(mailbox, mailbox->read + offset));
    mailbox->read += room_for(size);
    *parcel = (bytes){.items = (char *)(slip + 1), .count = size};
    return true;
}
