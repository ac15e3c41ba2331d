#include "base/decimal.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

static const uint64_t POWERS_OF_TEN[] = {1,
                                         10,
                                         100,
                                         1000,
                                         10000,
                                         100000,
                                         1000000,
                                         10000000,
                                         100000000,
                                         1000000000,
                                         10000000000,
                                         100000000000,
                                         1000000000000,
                                         10000000000000,
                                         100000000000000,
                                         1000000000000000,
                                         10000000000000000,
                                         100000000000000000,
                                         1000000000000000000,
                                         UINT64_C(10000000000000000000)};

uint64_t power_of_ten(int exponent) {
    return POWERS_OF_TEN[exponent];
}

/* ---- Integers, eight digits at a time ---- */

/* The last `count` of eight digits. */
ALWAYS_INLINE char *put_last_digits(char *to, uint64_t digits, int count) {
    const uint64_t text = htole64((digits | ALL_ZERO_CHARACTERS) >> 8 * (8 - count));
    memcpy(to, &text, sizeof text);
    return to + count;
}

/* Exactly so many digits, of which there must be at least one. */
ALWAYS_INLINE char *put_padded(char *to, uint64_t value, int count) {
    if (count > 16)
        to = put_last_digits(to, spread_digits((uint32_t)(value / (EIGHT_DIGITS * EIGHT_DIGITS))), count - 16);
    if (count > 8)
        to = put_last_digits(to, spread_digits((uint32_t)(value / EIGHT_DIGITS % EIGHT_DIGITS)), MIN(count - 8, 8));
    return put_last_digits(to, spread_digits((uint32_t)(value % EIGHT_DIGITS)), MIN(count, 8));
}

char *decimal_put_long(char *to, uint64_t value) {
    if (LIKELY(value < EIGHT_DIGITS))
        return put_last_digits(to, spread_digits((uint32_t)value),
                               5 + (value > 99999) + (value > 999999) + (value > 9999999));
    int count = 9;
    while (count < (int)LENGTH(POWERS_OF_TEN) && value >= POWERS_OF_TEN[count])
        count++;
    return put_padded(to, value, count);
}

void bytes_append_integer(bytes *buffer, int64_t value) {
    bytes_end_at(buffer, decimal_put_signed(bytes_room(buffer, DECIMAL_ROOM), value));
}

/* ---- Reals. Those of ordinary size can be scaled to 17 digits exactly in 128 bits. Others go to the C library. ----
 */

enum { ALL_DIGITS = DBL_DECIMAL_DIG, FRACTION_BITS = DBL_MANT_DIG - 1, EXPONENT_BIAS = DBL_MAX_EXP - 1 };

static bool is_ordinary(double magnitude) {
    return magnitude >= 1e-10 && magnitude < 1e15;
}

/* A positive double is exactly `scaled` / 2^shift * 10^(exponent - 16), and the quotient has 17 digits. */
struct expansion {
    uint128 scaled;
    uint64_t digits;  /* that quotient, rounded down */
    uint64_t spacing; /* up to the next double, in the units of `scaled` */
    uint64_t significand;
    int shift, exponent;
};

/* Up to 5^27. */
ALWAYS_INLINE uint64_t power_of_five(int exponent) {
    const int half = exponent / 2;
    return (POWERS_OF_TEN[half] >> half) * (POWERS_OF_TEN[exponent - half] >> (exponent - half));
}

ALWAYS_INLINE void scale(struct expansion *number, int binary_exponent) {
    const int decimals = ALL_DIGITS - 1 - number->exponent;
    number->spacing = power_of_five(decimals);
    number->scaled = (uint128)number->significand * number->spacing;
    number->shift = FRACTION_BITS - binary_exponent - decimals;
    number->digits = (uint64_t)(number->scaled >> number->shift);
}

ALWAYS_INLINE double next_power_of_ten(int exponent) {
    enum { LEAST_EXPONENT = -11 };
    static const double powers[] = {1e-10, 1e-9, 1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1, 1e0,  1e1,  1e2,
                                    1e3,   1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    return powers[exponent - LEAST_EXPONENT];
}

ALWAYS_INLINE struct expansion expand(double magnitude) {
    enum { LOG_OF_TWO = 1233, LOG_SHIFT = 12 }; /* 1233 / 2^12 is close to the logarithm of 2 */
    const uint64_t leading_one = UINT64_C(1) << FRACTION_BITS;
    uint64_t bits = 0;
    memcpy(&bits, &magnitude, sizeof bits);
    const int binary_exponent = (int)(bits >> FRACTION_BITS) - EXPONENT_BIAS;
    /* This exponent is right, or too small by one. */
    struct expansion number = {.significand = leading_one | (bits & (leading_one - 1)),
                               .exponent = binary_exponent * LOG_OF_TWO >> LOG_SHIFT};
    number.exponent += magnitude >= next_power_of_ten(number.exponent);
    scale(&number, binary_exponent);
    /* The double that is nearest to a power of ten may lie just below it. */
    if (UNLIKELY(number.digits < POWERS_OF_TEN[ALL_DIGITS - 1])) {
        number.exponent--;
        scale(&number, binary_exponent);
    }
    return number;
}

/* To a multiple of the unit, and a tie to an even multiple. */
ALWAYS_INLINE uint64_t round_to(const struct expansion *number, uint64_t unit) {
    const uint64_t units = number->digits / unit;
    const uint128 twice_rest = 2 * (number->scaled - ((uint128)(units * unit) << number->shift));
    return (units + (twice_rest + (units & 1) > (uint128)unit << number->shift)) * unit;
}

/* Whether strtod would give the number back. The spacing is odd, so the digits never lie halfway to another double. */
ALWAYS_INLINE bool reads_back(const struct expansion *number, uint64_t digits) {
    const uint128 written = (uint128)digits << number->shift;
    const uint128 distance = written > number->scaled ? written - number->scaled : number->scaled - written;
    /* Below a power of two, doubles lie twice as close together. */
    if (UNLIKELY(number->significand == UINT64_C(1) << FRACTION_BITS) && written < number->scaled)
        return 4 * distance < number->spacing;
    return 2 * distance < number->spacing;
}

/* As %g does, for 17 digits that have been rounded to the precision. */
ALWAYS_INLINE char *put_general(char *to, uint64_t digits, int exponent, int precision) {
    enum { LEAST_PLAIN_EXPONENT = -4 };
    if (digits == POWERS_OF_TEN[ALL_DIGITS]) {
        digits /= 10;
        exponent++;
    }
    const bool is_plain = exponent >= LEAST_PLAIN_EXPONENT && exponent < precision;
    if (is_plain && exponent > 0) {
        const uint64_t one = POWERS_OF_TEN[FRACTION_DIGITS - exponent];
        return decimal_put_fraction(decimal_put_unsigned(to, digits / one),
                                    fraction_of(digits % one * POWERS_OF_TEN[exponent]));
    }
    const char first = (char)('0' + digits / POWERS_OF_TEN[FRACTION_DIGITS]);
    const struct decimal_fraction rest = fraction_of(digits % POWERS_OF_TEN[FRACTION_DIGITS]);
    if (is_plain && exponent < 0) {
        memcpy(to, "0.00000", sizeof "0.00000");
        to += 1 - exponent;
        decimal_put_fraction(to, rest);
        *to = first; /* in place of the point */
        return to + MAX(rest.length, 1);
    }
    *to = first;
    to = decimal_put_fraction(to + 1, rest);
    if (is_plain)
        return to;
    to[0] = 'e';
    to[1] = exponent < 0 ? '-' : '+';
    return put_padded(to + 2, (uint64_t)abs(exponent), 2);
}

static char *put_sign(char *to, double value) {
    *to = '-';
    return to + (signbit(value) != 0);
}

static NEVER_INLINE void append_unusual_real(bytes *buffer, double value) {
    char text[32];
    for (int digits = DBL_DIG; digits <= ALL_DIGITS; digits++) {
        (void)snprintf(text, sizeof text, "%.*g", digits, value);
        if (digits == ALL_DIGITS || strtod(text, NULL) == value)
            break;
    }
    bytes_append_text(buffer, text);
}

void bytes_append_real(bytes *buffer, double value) {
    const double magnitude = fabs(value);
    if (UNLIKELY(!is_ordinary(magnitude) && magnitude != 0)) {
        append_unusual_real(buffer, value);
        return;
    }
    char *to = put_sign(bytes_room(buffer, DECIMAL_ROOM), value);
    if (magnitude == (double)(int64_t)magnitude) {
        bytes_end_at(buffer, decimal_put_unsigned(to, (uint64_t)(int64_t)magnitude));
        return;
    }
    const struct expansion number = expand(magnitude);
    const uint64_t fifteen = round_to(&number, 100);
    const uint64_t sixteen = round_to(&number, 10);
    uint64_t digits = round_to(&number, 1);
    digits = reads_back(&number, sixteen) ? sixteen : digits;
    digits = reads_back(&number, fifteen) ? fifteen : digits;
    bytes_end_at(buffer, put_general(to, digits, number.exponent, DBL_DIG));
}

/* ---- Formats. These functions give false for what they leave to the C library. ---- */

static bool append_general(bytes *buffer, double value, int precision) {
    if (precision < 1 || precision > ALL_DIGITS || (!is_ordinary(fabs(value)) && value != 0))
        return false;
    char *to = put_sign(bytes_room(buffer, DECIMAL_ROOM), value);
    const uint64_t whole = (uint64_t)(int64_t)fabs(value);
    if (fabs(value) == (double)(int64_t)whole && whole < POWERS_OF_TEN[precision]) {
        bytes_end_at(buffer, decimal_put_unsigned(to, whole));
        return true;
    }
    const struct expansion number = expand(fabs(value));
    bytes_end_at(buffer,
                 put_general(to, round_to(&number, POWERS_OF_TEN[ALL_DIGITS - precision]), number.exponent, precision));
    return true;
}

static bool append_fixed(bytes *buffer, double value, int decimals) {
    uint64_t units = 0;
    if (decimals > ALL_DIGITS || (!is_ordinary(fabs(value)) && value != 0))
        return false;
    if (value != 0) {
        const struct expansion number = expand(fabs(value));
        const int dropped = ALL_DIGITS - 1 - number.exponent - decimals;
        if (dropped < 0)
            return false;
        if (dropped <= ALL_DIGITS)
            units = round_to(&number, POWERS_OF_TEN[dropped]) / POWERS_OF_TEN[dropped];
    }
    char *to = decimal_put_unsigned(put_sign(bytes_room(buffer, DECIMAL_ROOM), value), units / POWERS_OF_TEN[decimals]);
    *to = '.';
    bytes_end_at(buffer, decimals > 0 ? put_padded(to + 1, units % POWERS_OF_TEN[decimals], decimals) : to);
    return true;
}

_Static_assert(sizeof(long) == sizeof(long long) && sizeof(long) == sizeof(size_t), "l, ll and z are passed alike");

/* Takes what follows a %. Returns the rest of the format, or NULL in place of false. */
static NEVER_INLINE const char *convert_real(bytes *buffer, const char *format, va_list *arguments) {
    enum { USUAL_PRECISION = 6 };
    int precision = USUAL_PRECISION;
    if (*format == '.')
        for (precision = 0, format++; *format >= '0' && *format <= '9' && precision <= ALL_DIGITS; format++)
            precision = 10 * precision + *format - '0';
    if (*format != 'g' && *format != 'f')
        return NULL;
    return (*format == 'g' ? append_general : append_fixed)(buffer, va_arg(*arguments, double), precision) ? format + 1
                                                                                                           : NULL;
}

/* Copies up to the text's zero or to `stop`, and returns where that is. Most are names of states or a few words, which
 * are too short to be worth a call. */
ALWAYS_INLINE const char *append_until(bytes *buffer, const char *text, char stop) {
    enum { STRETCH = 16 };
    for (;; text += STRETCH, buffer->count += STRETCH) {
        char *to = bytes_room(buffer, STRETCH);
#pragma GCC unroll 16
        for (size_t i = 0; i < STRETCH; i++) {
            const char character = text[i];
            if (character == '\0' || character == stop) {
                buffer->count += i;
                return text + i;
            }
            to[i] = character;
        }
    }
}

/* As convert_real. */
ALWAYS_INLINE const char *convert(bytes *buffer, const char *format, va_list *arguments) {
    if (*format == 's') {
        const char *text = va_arg(*arguments, const char *);
        return text && append_until(buffer, text, '\0') ? format + 1 : NULL;
    }
    const bool is_long = *format == 'l' || *format == 'z';
    const char *letter = format + is_long + (format[0] == 'l' && format[1] == 'l');
    char *to = bytes_room(buffer, DECIMAL_ROOM);
    if (*letter == 'd' || *letter == 'i')
        to = decimal_put_signed(to, is_long ? va_arg(*arguments, long) : va_arg(*arguments, int));
    else if (*letter == 'u')
        to = decimal_put_unsigned(to, is_long ? va_arg(*arguments, unsigned long) : va_arg(*arguments, unsigned));
    else
        return convert_real(buffer, format, arguments);
    bytes_end_at(buffer, to);
    return letter + 1;
}

__attribute__((always_inline)) inline bool bytes_try_format(bytes *buffer, const char *format, va_list *arguments) {
    const size_t start = buffer->count;
    while (format && *format)
        format = *format == '%' ? convert(buffer, format + 1, arguments) : append_until(buffer, format, '%');
    if (!format)
        buffer->count = start;
    return format != NULL;
}
