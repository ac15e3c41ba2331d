/* Stamps put all events in the order of the sequential run, Select included. See docs/architecture.md. */
#pragma once

#include "time/chains.h"

struct stamp {
    wd_time tick;
    uint64_t order;
    uint64_t serial; /* 0 for a firing, from 1 for its deliveries; the sender's count for a delayed message */
};

#define STAMP_NEVER ((struct stamp){.tick = WD_NEVER})

ALWAYS_INLINE int order_compare(const struct chains *chains, uint64_t a, uint64_t b) {
    if (UNLIKELY(((a | b) & ORDER_LONG) && a != b && a >> 32 == b >> 32))
        return chains_compare(chains, a, b);
    return COMPARE(a, b);
}

ALWAYS_INLINE bool stamp_before(const struct chains *chains, const struct stamp *a, const struct stamp *b) {
    if (LIKELY(a->tick != b->tick))
        return a->tick < b->tick;
    return a->order != b->order ? order_compare(chains, a->order, b->order) < 0 : a->serial < b->serial;
}
