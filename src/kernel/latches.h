/* The short way for a message along a lattice whose receivers only keep it: see `latches` in warpdevs/lattice.h.
 *
 * Such an output is not linked into any bag. It is noted once, and when the round's transitions begin, its data is
 * copied straight into each receiver's state. That cannot be undone, so it is done only in a round that will stand.
 * Otherwise, and for a receiver that has other messages too, the note turns into an ordinary letter. */
#pragma once

#include "kernel/bags.h"
#include "kernel/routes.h"

/* An output that waits to be latched. Its data lies just before it, and on several ranks its postmark before that. */
struct latch_note {
    alignas(ATOMIC_ALIGNMENT) const struct port_routes *port;
    uint32_t sender;    /* a place */
    uint32_t next_link; /* the links from this one on are to later letters */
};

struct latches {
    bytes notes;            /* of the open round */
    size_t most_note_bytes; /* of earlier rounds */
    size_t messages;        /* that the notes stand for */
    uint32_t last_sender;   /* of a note */
    uint64_t *origins;      /* by place, for one whose link is LINK_LATCHED; NULL if the rank has no such lattice */
};

void latches_init(struct latches *latches, const struct bags *bags, const struct routes *routes);
void latches_free(struct latches *latches);
size_t latches_bytes(const struct latches *latches, const struct bags *bags);
/* Gives back what is only kept for reuse. */
void latches_trim(struct latches *latches);

ALWAYS_INLINE bool latches_are_due(const struct latches *latches) {
    return latches->notes.count > 0;
}

/* `postmark` is NULL on one rank. */
ALWAYS_INLINE void latches_add_note(struct latches *latches, const struct letter_postmark *postmark,
                                    const struct latch_note *note, const void *data) {
    const size_t size = note->port->latch_size;
    const size_t room = ROUND_UP(size, ATOMIC_ALIGNMENT);
    char *start = bytes_extend(&latches->notes, (postmark ? sizeof *postmark : 0) + room + sizeof *note);
    if (postmark) {
        *(struct letter_postmark *)start = *postmark;
        start += sizeof *postmark;
    }
    if (size == 1)
        *start = *(const char *)data;
    else
        copy_short(start, data, size);
    struct latch_note *kept = (struct latch_note *)(start + room);
    kept->port = note->port;
    kept->sender = latches->last_sender = note->sender;
    kept->next_link = note->next_link;
    latches->messages += note->port->singles;
}

/* Before the first transition of a round that will stand. Its receivers become movers. */
void latches_set(struct lp *lp);
/* Turns all notes into letters. */
void latches_post_as_letters(struct lp *lp);

static inline void latches_forget(struct latches *latches) {
    latches->most_note_bytes = MAX(latches->most_note_bytes, latches->notes.count);
    latches->notes.count = latches->messages = 0;
}
