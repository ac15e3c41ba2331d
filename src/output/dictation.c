#include "output/dictation.h"

#include <sched.h>

static void post(struct mailbox *mailbox, const bytes *pad) {
    for (size_t done = 0; done < pad->count; done += LARGEST_MAILED_PARCEL) {
        const bytes parcel = {pad->items + done, MIN(pad->count - done, (size_t)LARGEST_MAILED_PARCEL)};
        /* The scribe may need this core. */
        while (!mailbox_try_post(mailbox, &parcel))
            sched_yield();
    }
}

static void pass_on(struct draft_pad *pad) {
    struct dictation *dictation = (struct dictation *)pad;
    /* The last draft's padding may lie past the buffer's end. */
    VECTOR_RESERVE(pad->drafts, pad->end);
    pad->drafts.count = pad->end;
    *(struct pad_header *)pad->drafts.items = (struct pad_header){pad->end};
    post(dictation->mailbox, &pad->drafts);
    pad->end = sizeof(struct pad_header);
    pad->destination = mailbox_next_place(dictation->mailbox, DRAFT_PAD_BYTES);
    /* Rather than wait for a scribe that has fallen far behind, this rank makes the next rows' text itself. */
    const bool is_far_behind = mailbox_backlog(dictation->mailbox) > MAILBOX_BYTES - 3 * DRAFT_PAD_BYTES;
    dictation->outlet->pad = is_far_behind ? NULL : pad;
}

void dictation_begin(struct dictation *dictation, struct row_outlet *outlet, struct mailbox *mailbox) {
    enum { CAPACITY = DRAFT_PAD_BYTES + 2 * SHORT_DRAFT_BYTES };
    bytes drafts = dictation->pad.drafts;
    if (!drafts.items)
        drafts = (bytes){allocate_zeroed(CAPACITY, 1), 0, CAPACITY};
    *dictation = (struct dictation){{drafts, sizeof(struct pad_header), mailbox->ring, pass_on}, mailbox, outlet};
    outlet->pad = &dictation->pad;
}

void dictation_flush(struct dictation *dictation) {
    if (dictation->mailbox)
        pass_on(&dictation->pad);
}

void dictation_end(struct dictation *dictation) {
    if (!dictation->mailbox)
        return;
    pass_on(&dictation->pad);
    dictation->outlet->pad = NULL;
    dictation->mailbox = NULL;
}
