/* A *draft* holds what a row needs, in a form that is much quicker to make than its text. A rank that simulates alone
 * makes drafts, and a sleeping rank turns them into text: see output/scribe.h. */
#pragma once

#include "base/bytes.h"
#include "runtime/trace_plan.h"
#include "warpdevs.h"

/* The forms below these are the kinds of the trace's rows. */
enum draft_form {
    /* For each column: the 8 bytes of a number, or else its text with a zero. */
    DRAFT_RECORD = ROW_KINDS,
    DRAFT_TEXT, /* the row as it is */
};

enum { DRAFT_NUMBER_BITS = 28, DRAFT_NUMBERS = 1 << DRAFT_NUMBER_BITS, DRAFT_FORMS = 1 << (32 - DRAFT_NUMBER_BITS) };

/* Its body follows, padded to a multiple of 8. */
struct row_draft {
    uint32_t size; /* of the body */
    uint32_t form : 32 - DRAFT_NUMBER_BITS;
    uint32_t number : DRAFT_NUMBER_BITS; /* of the file; for the trace, how many ports the row has */
};

/* The body for the trace: this, the ports, and the detail without its quotes. */
struct traced_event {
    wd_time tick;
    uint32_t place, atomic_kind;
};

struct traced_port {
    uint32_t port, index;
};

struct draft_pad {
    bytes drafts;
    size_t end;                          /* what lies past it is not a whole draft */
    const char *destination;             /* where its bytes will probably be copied to */
    void (*pass_on)(struct draft_pad *); /* and start again */
};

/* A pad is passed on once it has so many bytes. Its buffer always has room for a short body past those. */
enum { DRAFT_PAD_BYTES = 16 << 10, SHORT_DRAFT_BYTES = 256 };

/* The one that has been begun. */
ALWAYS_INLINE struct row_draft *draft_last(const struct draft_pad *pad) {
    return (struct row_draft *)(pad->drafts.items + pad->end);
}

/* Returns the first `size` bytes of the body, and more can be appended to the pad's `drafts`. The draft is lost unless
 * draft_end follows before the next one begins. */
ALWAYS_INLINE void *draft_begin(struct draft_pad *pad, unsigned form, uint32_t number, size_t size) {
    const size_t end = pad->end + sizeof(struct row_draft) + size;
    if (UNLIKELY(size > SHORT_DRAFT_BYTES))
        VECTOR_RESERVE(pad->drafts, end);
    pad->drafts.count = end;
    struct row_draft *draft = draft_last(pad);
    *draft = (struct row_draft){0, form % DRAFT_FORMS, number % DRAFT_NUMBERS};
    return draft + 1;
}

ALWAYS_INLINE void draft_end(struct draft_pad *pad) {
    const size_t end = pad->drafts.count;
    draft_last(pad)->size = (uint32_t)(end - pad->end - sizeof(struct row_draft));
    pad->end = ROUND_UP(end, 8);
    /* The scribe's core has read that line. Claiming it now spares the copy a wait. */
    prefetch_to_write(pad->destination, pad->end);
    if (UNLIKELY(pad->end >= DRAFT_PAD_BYTES))
        pad->pass_on(pad);
}
