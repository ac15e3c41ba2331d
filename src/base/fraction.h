/* Arithmetic on numbers that users type. It is exact, so that 0.1 + 0.2 gives 0.3, for as long as the numerator and the
 * denominator fit in 63 bits. From then on it is that of doubles. */
#pragma once

#include "base/bytes.h"

struct fraction {
    int64_t numerator;
    int64_t denominator; /* positive and in lowest terms, or 0 if only `value` is known */
    double value;
};

static inline bool fraction_is_exact(struct fraction fraction) {
    return fraction.denominator != 0;
}

/* Reads the decimal that the text starts with, such as -2.5 or 1e3. Returns the rest, or NULL if there is none. */
const char *fraction_parse(const char *text, struct fraction *fraction);
struct fraction fraction_of_integer(int64_t integer);

struct fraction fraction_add(struct fraction a, struct fraction b);
struct fraction fraction_subtract(struct fraction a, struct fraction b);
struct fraction fraction_multiply(struct fraction a, struct fraction b);
/* Its value is not finite if `b` is zero. */
struct fraction fraction_divide(struct fraction a, struct fraction b);
int fraction_compare(struct fraction a, struct fraction b);

/* With all its digits if they come to an end, and otherwise as the nearest double. */
void fraction_print(struct fraction fraction, bytes *text);
