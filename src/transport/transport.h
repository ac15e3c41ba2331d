/* Carries parcels of bytes between ranks. A parcel may overtake an earlier one: the relay restores the order. */
#pragma once

#include "base/bytes.h"

struct transport {
    uint32_t rank, ranks;
    /* If the ranks are laid out as a grid in which either the rows or the columns are the nodes, this is the length of
     * a row. Otherwise it is `ranks`. */
    uint32_t row_length;
    size_t batch_size; /* a batch of messages should leave before it outgrows this */
    size_t held_bytes; /* in parcels on their way */
    double seconds;    /* spent in `send` and `receive` */
    /* What a round's parcel costs beyond that. Mail is read in place, so its cache misses come after `receive`. */
    double unseen_seconds;

    /* Takes the parcel's contents and leaves it empty. It does not block. */
    void (*send)(struct transport *transport, uint32_t to, bytes *parcel);
    /* NULL if nothing has come. The parcel lasts until the next call. It does not block. */
    const bytes *(*receive)(struct transport *transport);
    /* Waits a little for a parcel. False if none has come. */
    bool (*wait)(struct transport *transport);
    /* The wall clock in seconds. Ranks in one process get a made-up one, so that their schedule can be replayed. */
    double (*clock)(struct transport *transport);
};
