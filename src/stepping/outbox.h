/* The root's committed outputs, from when they are sent until the host has seen them. */
#pragma once

#include "runtime/effect.h"
#include "stepping/agenda.h"
#include "transport/world.h"
#include "warpdevs/stepping.h"

struct outbox {
    struct sink sink;   /* first; takes each EFFECT_ROOT_OUTPUT */
    bool delays_all;    /* every output is ordered as if it came over a delay */
    bytes committed;    /* on the first rank, since they were last taken in */
    uint64_t count;     /* on the first rank */
    struct pool memory; /* of the parcels that hold the outputs */
    agenda waiting;
    VECTOR(wd_output) arrived;
};

/* The outbox must be zeroed. */
void outbox_init(struct outbox *outbox);
void outbox_free(struct outbox *outbox);
/* Puts the committed outputs among the waiting ones. With a world it is collective, and every rank gets them. */
void outbox_take_in(struct outbox *outbox, const struct world *world);
/* Replaces `arrived` by those that are due before the tick. */
void outbox_deliver(struct outbox *outbox, const struct ports *ports, wd_time before);
/* For one of `arrived`: the position of its port among the root's outputs. */
uint32_t outbox_port_of(const wd_output *output);

static inline wd_time outbox_next_tick(const struct outbox *outbox) {
    return agenda_first_time(&outbox->waiting);
}

/* Appends the waiting outputs, in a form that checkpoints store. */
void outbox_save(const struct outbox *outbox, bytes *saved);
/* For a new outbox. False if the bytes are not outputs of these ports. */
bool outbox_restore(struct outbox *outbox, const struct ports *ports, const bytes *saved);
