/* A set of packet numbers that fills up from 0, more or less in order. */
#pragma once

#include <warpdevs.h>

enum { SET_WORD_BITS = 64, SET_NEAR_WORDS = 2 };

/* Zero is empty. Its words of bits start with the one that `next` falls in. */
struct packet_set {
    uint32_t next; /* the first number that is missing */
    uint32_t count;
    uint64_t near[SET_NEAR_WORDS];
    wd_fifo far; /* further words, which only a loss calls for */
};

bool packet_set_has(wd_context *ctx, const struct packet_set *set, uint32_t number);
bool packet_set_add_out_of_order(wd_context *ctx, struct packet_set *set, uint32_t number);

/* False if it was there already. */
static inline bool packet_set_add(wd_context *ctx, struct packet_set *set, uint32_t number) {
    if (number != set->next || set->count != set->next)
        return packet_set_add_out_of_order(ctx, set, number);
    set->next = ++set->count;
    return true;
}

/* Adds all numbers before `end`. */
static inline void packet_set_fill(wd_context *ctx, struct packet_set *set, uint32_t end) {
    while (set->next < end)
        packet_set_add(ctx, set, set->next);
}
