/* A sum of doubles with no rounding. So the order of its terms does not matter, and a term can be taken out again. */
#pragma once

#include "base/bytes.h"

/* A finite double is a whole multiple of 2^-1074 below 2^1024. Limb i counts multiples of 2^(32 i - 1074). */
enum { EXACT_LIMB_BITS = 32, EXACT_LIMBS = 68 };

/* Zero is an empty sum. It can hold 2^31 terms at a time, however many have come and gone. */
struct exact_sum {
    int64_t terms;                 /* NaN is left out, and does not count */
    int64_t whole;                 /* of the terms that are small integers, as most are */
    int64_t above, below;          /* how many terms are infinite */
    uint32_t first_limb, end_limb; /* the others are zero */
    int64_t limbs[EXACT_LIMBS];    /* without carries between them */
};

void exact_sum_add_any(struct exact_sum *sum, double term, int64_t times);

ALWAYS_INLINE bool is_small_integer(double term) {
    return __builtin_fabs(term) < 0x1p31 && term == (int32_t)term;
}

/* Adds the term so many times. A negative number takes out terms that were added, to this sum or to one that it will be
 * merged with. */
ALWAYS_INLINE void exact_sum_add(struct exact_sum *sum, double term, int64_t times) {
    if (LIKELY(is_small_integer(term))) {
        sum->terms += times;
        sum->whole += times * (int32_t)term;
    } else {
        exact_sum_add_any(sum, term, times);
    }
}

void exact_sum_merge(struct exact_sum *sum, const struct exact_sum *part);
void exact_sum_clear(struct exact_sum *sum);
/* The nearest double. */
double exact_sum_value(const struct exact_sum *sum);

/* Leaves out the limbs that are not in use. The size is a multiple of 8. */
void exact_sum_pack(const struct exact_sum *sum, bytes *packed);
/* Returns where the packed sum ends. */
const char *exact_sum_merge_packed(struct exact_sum *sum, const char *packed);
