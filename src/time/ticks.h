/* Exact conversions between decimal times and ticks. */
#pragma once

#include "base/bytes.h"
#include "warpdevs.h"

/* A tick is `mantissa` times ten to the `exponent` time units. */
struct tick_scale {
    uint64_t mantissa;
    int exponent;
    double per_unit;
    bool in_seconds; /* times may carry s, ms, us, ns or ps */
};

/* These return NULL, or the end of a sentence that starts with the text and says what is wrong with it. */
const char *tick_scale_parse(const char *text, struct tick_scale *scale);
const char *ticks_parse(const struct tick_scale *scale, const char *text, wd_time *ticks);
const char *integer_parse(const char *text, int64_t *value);

/* In time units, with no exponent and no trailing zeros. */
void ticks_print(const struct tick_scale *scale, wd_time ticks, bytes *text);

/* Saturates at WD_NEVER. Neither may be negative. */
static inline wd_time ticks_add(wd_time a, wd_time b) {
    return b >= WD_NEVER - a ? WD_NEVER : a + b;
}
