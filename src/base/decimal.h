/* Numbers as text, byte for byte as printf gives them, but many times as fast. Traces and records spend most of their
 * time on this. Digits are made several at a time in one word, whose lowest byte is the first. */
#pragma once

#include "base/bytes.h"

#include <endian.h>

/* The functions that take a pointer need so much room there, and return where the text ends. */
enum { DECIMAL_ROOM = 64 };

/* Up to 10^19. */
uint64_t power_of_ten(int exponent);

/* For five digits or more. */
char *decimal_put_long(char *to, uint64_t value);

/* The length is found apart from the digits, so that the text that follows need not wait for them. */
ALWAYS_INLINE char *decimal_put_unsigned(char *to, uint64_t value) {
    if (value > 9999)
        return decimal_put_long(to, value);
    const uint32_t count = 1U + (value > 9) + (value > 99) + (value > 999);
    const uint32_t hundreds = (uint32_t)value * 10486 >> 20;
    const uint32_t halves = hundreds | ((uint32_t)value - 100 * hundreds) << 16;
    const uint32_t tens = halves * 103 >> 10 & 0x000f000f;
    const uint32_t text = htole32((tens | (halves - 10 * tens) << 8 | 0x30303030) >> 8 * (4 - count));
    memcpy(to, &text, sizeof text);
    return to + count;
}

ALWAYS_INLINE char *decimal_put_signed(char *to, int64_t value) {
    if (LIKELY(value >= 0))
        return decimal_put_unsigned(to, (uint64_t)value);
    *to = '-';
    return decimal_put_unsigned(to + 1, 0 - (uint64_t)value);
}

#define EIGHT_DIGITS UINT64_C(100000000)
#define ALL_ZERO_CHARACTERS UINT64_C(0x3030303030303030)

/* Splits it in halves, quarters and eighths. Each multiplication divides all the parts at once, by 100 and by 10. */
ALWAYS_INLINE uint64_t spread_digits(uint32_t value) {
    const uint64_t halves = value / 10000 | (uint64_t)(value % 10000) << 32;
    const uint64_t hundreds = halves * 10486 >> 20 & UINT64_C(0x0000007f0000007f);
    const uint64_t quarters = hundreds | (halves - 100 * hundreds) << 16;
    const uint64_t tens = quarters * 103 >> 10 & UINT64_C(0x000f000f000f000f);
    return tens | (quarters - 10 * tens) << 8;
}

enum { FRACTION_DIGITS = 16 };

/* The text after the whole part of a number. */
struct decimal_fraction {
    uint64_t words[2];
    size_t length; /* with the point, and without trailing zeros; 0 if the number is whole */
};

/* Of the value over 10^FRACTION_DIGITS, which is below 1. */
ALWAYS_INLINE struct decimal_fraction fraction_of(uint64_t value) {
    const uint64_t first = spread_digits((uint32_t)(value / EIGHT_DIGITS));
    const uint64_t second = spread_digits((uint32_t)(value % EIGHT_DIGITS));
    const size_t zeros = second ? (size_t)__builtin_clzll(second) / 8 : 8 + (size_t)__builtin_clzll(first | 1) / 8;
    return (struct decimal_fraction){{htole64(first | ALL_ZERO_CHARACTERS), htole64(second | ALL_ZERO_CHARACTERS)},
                                     value ? 1 + FRACTION_DIGITS - zeros : 0};
}

ALWAYS_INLINE char *decimal_put_fraction(char *to, struct decimal_fraction fraction) {
    *to = '.';
    memcpy(to + 1, &fraction.words[0], 8);
    memcpy(to + 9, &fraction.words[1], 8);
    return to + fraction.length;
}

/* As bytes_vprintf, for the common conversions. False, with the buffer as it was, if the format has any other. It takes
 * a pointer, since copying a list that has just been started stalls the processor. */
bool bytes_try_format(bytes *buffer, const char *format, va_list *arguments);

/* As bytes_printf, in a function whose last named parameter is `format`. */
#define BYTES_FORMAT_REST(buffer, format)                                                                              \
    do {                                                                                                               \
        va_list rest;                                                                                                  \
        va_start(rest, format);                                                                                        \
        if (!bytes_try_format(buffer, format, &rest)) {                                                                \
            va_end(rest);                                                                                              \
            va_start(rest, format);                                                                                    \
            bytes_vprintf(buffer, format, rest);                                                                       \
        }                                                                                                              \
        va_end(rest);                                                                                                  \
    } while (0)
