/* Spraying, which spreads a flow's packets evenly over its paths. */
#pragma once

#include "network/routes/bits.h"

/* The packet's turn is read as a number with a digit for each junction, so that a flow takes each of its paths once
 * before it takes any again. The higher digits shift the lowest at random, or flows could stay in step. The choice then
 * becomes the highest digit, so that a long path does not run out of them. */
static inline uint32_t spray_choose(uint64_t hash, uint32_t count, uint16_t *turn) {
    const uint32_t higher = *turn / count;
    uint32_t choice = *turn % count + scaled((uint32_t)scramble(hash + higher), count);
    if (choice >= count)
        choice -= count;
    *turn = (uint16_t)(higher + (choice << 16) / count);
    return choice;
}
