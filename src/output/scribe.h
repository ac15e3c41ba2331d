/* While the first rank simulates alone, one of the sleeping ranks is its *scribe*: it turns that rank's drafts into
 * text, and writes the files of rows. So a second core speeds up the output even of a model that has no use for two.
 *
 * One rank makes its rows in their final order, so nothing needs holding or merging. The drafts go through a mailbox in
 * memory that the two share. The first rank's side is in dictation.h. */
#pragma once

#include "runtime/labels.h"
#include "transport/mailbox.h"

struct output;

/* It starts as zeros. */
struct scribe {
    struct labels labels;
    bytes long_pad; /* the parcels so far of one that needs several */
    VECTOR(wd_message) messages;
};

/* Writes the rows of the mailbox's next parcel. False if there is none. A failure becomes the output's problem. */
bool scribe_write_next(struct scribe *scribe, struct mailbox *mailbox, struct output *output);
void scribe_free(struct scribe *scribe);
