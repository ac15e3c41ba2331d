/* Parcels between the ranks of a node, through memory that they share. Each rank has one mailbox, which any of them
 * writes and only it reads. A parcel is copied once and read in place, where MPI would copy it two or three times. */
#pragma once

#include "base/bytes.h"

#include <stdalign.h>
#include <stdatomic.h>

enum { MAILBOX_LINE = 64, MAILBOX_BYTES = 256 << 10, LARGEST_MAILED_PARCEL = MAILBOX_BYTES / 4 };

/* All zeros is an empty one. Positions only grow, and count modulo the ring's size. What different ranks write lies in
 * different cache lines. */
struct mailbox {
    /* The senders'. */
    alignas(MAILBOX_LINE) atomic_bool is_locked;
    uint64_t written, known_freed;

    alignas(MAILBOX_LINE) _Atomic uint64_t diverted; /* parcels that were sent some other way */
    alignas(MAILBOX_LINE) _Atomic uint64_t freed;

    /* The reader's. */
    alignas(MAILBOX_LINE) uint64_t read;
    uint64_t collected; /* of the diverted parcels */

    alignas(MAILBOX_LINE) char ring[MAILBOX_BYTES];
};

/* Copies a parcel in. False if it is too long, or the mailbox is full or busy. */
bool mailbox_try_post(struct mailbox *mailbox, const bytes *parcel);
/* Likewise, but after false the caller must send the parcel some other way, and the reader learns that it is due. */
bool mailbox_post(struct mailbox *mailbox, const bytes *parcel);

/* For the only sender: the bytes that the reader has yet to be done with. */
static inline uint64_t mailbox_backlog(const struct mailbox *mailbox) {
    return mailbox->written - atomic_load_explicit(&mailbox->freed, memory_order_relaxed);
}

/* For the only sender: where a parcel of this size would go. */
const char *mailbox_next_place(const struct mailbox *mailbox, size_t size);

/* The rest is for the reader. */

bool mailbox_has_parcel(const struct mailbox *mailbox);
/* False if there is none. The parcel lasts until the next call. */
bool mailbox_open(struct mailbox *mailbox, bytes *parcel);

static inline bool mailbox_awaits_diverted(const struct mailbox *mailbox) {
    return atomic_load_explicit(&mailbox->diverted, memory_order_relaxed) != mailbox->collected;
}

static inline void mailbox_note_collected(struct mailbox *mailbox) {
    mailbox->collected++;
}
