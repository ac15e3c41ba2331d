/* Cheap random bits that depend on nothing but their argument. */
#pragma once

#include <stdint.h>

/* One step of Steele, Lea and Flood's SplitMix64. */
static inline uint64_t scramble(uint64_t bits) {
    bits += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

/* Scales 32 random bits to a number below `count`, which is quicker than a remainder. */
static inline uint32_t scaled(uint32_t bits, uint32_t count) {
    return (uint32_t)((uint64_t)bits * count >> 32);
}
