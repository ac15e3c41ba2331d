/* The root's committed outputs, from when they are sent until the host has seen them. Every rank has them all. */
#pragma once

#include "runtime/effect.h"
#include "transport/world.h"
#include "warpdevs/stepping.h"

struct outbox {
    struct sink sink; /* first; takes each EFFECT_ROOT_OUTPUT */
    bytes committed;  /* on the first rank, since they were last shared */
    uint64_t count;
    struct pool memory;
    VECTOR(struct parcel *) waiting; /* a binary heap, with the first to arrive at its root */
    VECTOR(wd_output) arrived;
};

/* The outbox must be zeroed. */
void outbox_init(struct outbox *outbox);
void outbox_free(struct outbox *outbox);
/* Collective. */
void outbox_share(struct outbox *outbox, const struct world *world);
/* Replaces `arrived` by those that are due before the tick. */
void outbox_deliver(struct outbox *outbox, const struct ports *ports, wd_time before);
wd_time outbox_next_tick(const struct outbox *outbox);
