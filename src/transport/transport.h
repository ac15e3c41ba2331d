/* Carries batches of bytes between logical processes, in order for each pair. Nothing here blocks. */
#pragma once

#include "base/bytes.h"

struct transport {
    uint32_t rank, ranks;
    size_t batch_size; /* a batch should go before it outgrows this */
    size_t held_bytes; /* in batches on their way */
    double seconds;    /* spent in these calls */
    /* Takes the batch's contents and leaves it empty. */
    void (*send)(struct transport *transport, uint32_t to, bytes *batch);
    /* NULL if nothing has come. The batch lasts until the next call. */
    const bytes *(*receive)(struct transport *transport, uint32_t *from);
    uint64_t full_batches; /* sent */
};
