/* Stamps put all events in the order of the sequential run, Select included. See docs/architecture.md. */
#pragma once

#include "time/chains.h"

struct stamp {
    wd_time tick;
    uint64_t order;
    uint64_t serial; /* 0 for a firing, from 1 for its deliveries; the sender's count for a delayed message */
};

#define STAMP_NEVER ((struct stamp){.tick = WD_NEVER})
/* Above the serial of every delivery. */
#define SERIAL_LAST (UINT64_MAX - 1)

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

static inline struct stamp stamp_min(const struct chains *chains, struct stamp a, struct stamp b) {
    return stamp_before(chains, &a, &b) ? a : b;
}

static inline struct stamp stamp_max(const struct chains *chains, struct stamp a, struct stamp b) {
    return stamp_before(chains, &a, &b) ? b : a;
}

/* The exclusive bound that ends with this stamp. */
static inline struct stamp stamp_after(struct stamp stamp) {
    return (struct stamp){stamp.tick, stamp.order, stamp.serial + 1};
}

/* The same, but a firing is taken together with all its deliveries. */
static inline struct stamp stamp_after_deliveries(struct stamp stamp) {
    return stamp.order & ORDER_FIRING ? (struct stamp){stamp.tick, stamp.order, SERIAL_LAST} : stamp_after(stamp);
}
