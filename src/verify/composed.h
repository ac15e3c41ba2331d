/* A state of the whole model, just after a step, and the few bytes that stand for it in the graph. */
#pragma once

#include "verify/move.h"

/* A message on a coupling with a delay. */
struct flight {
    wd_time remaining;
    uint32_t sender, receiver, input;
};

struct composed {
    struct part *parts;            /* by place */
    VECTOR(struct flight) flights; /* in the order of delivery */
    wd_time now;                   /* 0 unless the system is clocked */
    bool stopped;
};

struct composed composed_new(const struct system *system);
void composed_free(struct composed *composed);
void composed_copy(const struct system *system, struct composed *to, const struct composed *from);

void composed_encode(const struct system *system, const struct composed *composed, bytes *encoded);
void composed_decode(const struct system *system, struct string encoded, struct composed *composed);

/* The time until the next step, or WD_NEVER. */
wd_time composed_sojourn(const struct system *system, const struct composed *composed);
void composed_pass_time(const struct system *system, struct composed *composed, wd_time time);
void composed_add_flight(struct composed *composed, struct flight flight);
struct flight composed_take_flight(struct composed *composed, size_t position);
