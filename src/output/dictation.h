/* The first rank's side of working with a scribe: see scribe.h. */
#pragma once

#include "runtime/drafts.h"
#include "runtime/row_sink.h"
#include "transport/mailbox.h"

/* A pad's drafts come after this. A long pad goes in several parcels, and only the first has it. */
struct pad_header {
    uint64_t size; /* of the pad, with the header */
};

struct dictation {
    struct draft_pad pad;    /* first */
    struct mailbox *mailbox; /* the scribe's; NULL between dictations */
    struct row_outlet *outlet;
};

/* Until dictation_end, the outlet's owner must put all rows on the pad, as text if need be. */
void dictation_begin(struct dictation *dictation, struct row_outlet *outlet, struct mailbox *mailbox);
/* Has the scribe write all rows so far, soon. It does nothing between dictations. */
void dictation_flush(struct dictation *dictation);
/* Likewise. */
void dictation_end(struct dictation *dictation);
