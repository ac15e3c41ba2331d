/* Spraying, which spreads a flow's packets evenly over its paths. */
#pragma once

#include "network/routes/bits.h"

/* Most switches have a power of two of ports upwards, and a division would hold up the rest of the hop. */
static inline uint32_t quotient(uint32_t number, uint32_t divisor) {
    return (divisor & (divisor - 1)) == 0 ? number >> __builtin_ctz(divisor) : number / divisor;
}

/* The packet's turn is read as a number with a digit for each junction, so that a flow takes each of its paths once
 * before it takes any again. The higher digits shift the lowest at random, or flows could stay in step. The choice then
 * becomes the highest digit, so that a long path does not run out of them. */
static inline uint32_t spray_choose(uint64_t hash, uint32_t count, uint16_t *turn) {
    const uint32_t higher = quotient(*turn, count);
    uint32_t choice = *turn - higher * count + scaled((uint32_t)scramble(hash + higher), count);
    if (choice >= count)
        choice -= count;
    *turn = (uint16_t)(higher + quotient(choice << 16, count));
    return choice;
}
