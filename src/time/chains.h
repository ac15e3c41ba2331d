/* A chain is a non-increasing list of places: the firings that led to a firing within one instant. */
#pragma once

#include "base/table.h"
#include "warpdevs.h"

/* An order is one word. Bits 32 to 62 hold a delayed message's sender, or a firing's first entry. The low half
 * holds the second entry plus one, and one more for each further entry if all are the same, as when an atomic wakes
 * itself. For any other chain of three or more it holds ORDER_LONG, and the node that ends the chain. */
#define ORDER_FIRING (UINT64_C(1) << 63)
#define ORDER_LONG (UINT64_C(1) << 31)

static inline uint64_t order_delayed(uint32_t sender) {
    return (uint64_t)sender << 32;
}

static inline uint64_t order_alone(uint32_t place) {
    return ORDER_FIRING | (uint64_t)place << 32;
}

static inline uint32_t order_first(uint64_t order) {
    return (uint32_t)((order & ~ORDER_FIRING) >> 32);
}

static inline uint32_t order_node(uint64_t order) {
    return (uint32_t)(order & (ORDER_LONG - 1));
}

struct chain_run {
    uint32_t place, count;
};

/* The chain of `parent`, then a run. Equal chains of one tick are one node. Node 0 is the empty chain. */
struct chain_node {
    wd_time tick;
    uint64_t length;
    struct chain_run run; /* a count of 0 marks a free node */
    uint32_t parent;
    uint32_t jump; /* a further ancestor, for searches in logarithmic time */
    uint32_t depth;
    uint32_t first;
    bool marked;
};

/* A longer chain shows a cascade, which can make an instant last any length of time. */
enum { DEEP_CHAIN = 16 };

struct chains {
    VECTOR(struct chain_node) nodes;
    VECTOR(uint32_t) free_nodes;
    struct table interned;
    size_t survivors;    /* of the last sweep */
    uint64_t deep_nodes; /* ever made, for chains longer than DEEP_CHAIN */
};

void chains_init(struct chains *chains);
void chains_free(struct chains *chains);
size_t chains_bytes(const struct chains *chains);

/* The node of a chain followed by a run, whose place is no greater than the chain's last. */
uint32_t chains_append(struct chains *chains, wd_time tick, uint32_t node, struct chain_run run);
uint32_t chains_node_of(struct chains *chains, wd_time tick, uint64_t order);
uint64_t chains_order_of(const struct chains *chains, uint32_t node);
/* The node of a chain's first `length` entries. */
uint32_t chains_prefix(struct chains *chains, uint32_t node, uint64_t length);
/* The ancestor that ends the chain's first `depth` runs. */
uint32_t chains_ancestor(const struct chains *chains, uint32_t node, uint32_t depth);
uint64_t chains_shared_length(const struct chains *chains, uint32_t a, uint32_t b);
/* For two firings of one tick with the same first entry. */
int chains_compare(const struct chains *chains, uint64_t a, uint64_t b);
uint64_t chains_wake_long(struct chains *chains, wd_time tick, uint64_t cause, uint32_t place);

/* The stamp rule: the order of an atomic that an event leaves due at the event's own tick. */
ALWAYS_INLINE uint64_t chains_wake(struct chains *chains, wd_time tick, uint64_t cause, uint32_t place) {
    if (!(cause & ORDER_FIRING) || order_first(cause) < place)
        return order_alone(place);
    if ((uint32_t)cause <= place)
        return order_alone(order_first(cause)) | (place + 1);
    if (order_first(cause) == place && (uint32_t)cause < ORDER_LONG - 1)
        return cause + 1;
    return chains_wake_long(chains, tick, cause, place);
}

static inline uint64_t chains_length(const struct chains *chains, uint64_t order) {
    if (order & ORDER_LONG)
        return chains->nodes.items[order_node(order)].length;
    const uint32_t rest = (uint32_t)order;
    return rest == 0 ? 1 : 1 + MAX(rest, order_first(order) + 1) - order_first(order);
}

/* Collection. Chains at or after a bound stay, and so do those that are marked. */
bool chains_want_sweep(const struct chains *chains);
void chains_mark(struct chains *chains, uint64_t order);
void chains_sweep(struct chains *chains, wd_time tick, uint64_t order);

static inline bool chains_node_lives(const struct chains *chains, uint64_t node) {
    return chains->nodes.items[node].run.count > 0;
}
