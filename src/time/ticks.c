#include "time/ticks.h"

#include <ctype.h>
#include <stdio.h>

enum { MOST_DIGITS = 30, MOST_TICK_DIGITS = 9, MOST_TICK_EXPONENT = 30, HUGE_EXPONENT = 1 << 28 };

/* The value is 0.DIGITS times ten to the `point`; the digits may still hold the text's decimal point. */
struct decimal {
    bool negative;
    const char *digits, *digits_end; /* without leading and trailing zeros */
    long count, point;
    const char *rest;
};

static const char *skip_spaces(const char *text) {
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

static bool decimal_read(const char *text, struct decimal *number) {
    text = skip_spaces(text);
    *number = (struct decimal){.negative = *text == '-'};
    text += *text == '-' || *text == '+';
    bool any_digit = false;
    bool after_point = false;
    long significant = 0;
    for (; isdigit((unsigned char)*text) || (*text == '.' && !after_point); text++) {
        if (*text == '.') {
            after_point = true;
            continue;
        }
        any_digit = true;
        if (!number->digits && *text == '0') {
            number->point -= after_point;
            continue;
        }
        number->digits = number->digits ? number->digits : text;
        number->point += !after_point;
        significant++;
        if (*text != '0') {
            number->digits_end = text + 1;
            number->count = significant;
        }
    }
    if ((*text == 'e' || *text == 'E') && isdigit((unsigned char)text[1 + (text[1] == '-' || text[1] == '+')])) {
        char *end = NULL;
        const long exponent = strtol(text + 1, &end, 10);
        number->point += MAX(-HUGE_EXPONENT, MIN(exponent, HUGE_EXPONENT));
        text = end;
    }
    number->rest = skip_spaces(text);
    return any_digit;
}

/* The integer that the first `count` digits spell, padded with zeros. */
static uint128 leading_digits(const struct decimal *number, long count) {
    uint128 value = 0;
    const char *digit = number->digits;
    for (long i = 0; i < count; i++) {
        digit += i < number->count && *digit == '.';
        value = value * 10 + (i < number->count ? (unsigned)(*digit++ - '0') : 0);
    }
    return value;
}

const char *tick_scale_parse(const char *text, struct tick_scale *scale) {
    struct decimal number;
    if (!decimal_read(text, &number) || *number.rest != '\0' || number.negative || number.count == 0)
        return "is not a positive decimal number";
    if (number.count > MOST_TICK_DIGITS || labs(number.point) > MOST_TICK_EXPONENT)
        return "must lie between 1e-30 and 1e30, with at most 9 significant digits";
    scale->mantissa = (uint64_t)leading_digits(&number, number.count);
    scale->exponent = (int)(number.point - number.count);
    char power[16];
    (void)snprintf(power, sizeof power, "1e%d", -scale->exponent);
    scale->per_unit = strtod(power, NULL) / (double)scale->mantissa;
    return NULL;
}

static bool apply_unit(const struct tick_scale *scale, struct decimal *number) {
    static const struct {
        const char *name;
        int exponent;
    } units[] = {{"s", 0}, {"ms", -3}, {"us", -6}, {"\u00b5s", -6}, {"\u03bcs", -6}, {"ns", -9}, {"ps", -12}};
    for (size_t i = 0; scale->in_seconds && i < LENGTH(units); i++) {
        if (strcmp(number->rest, units[i].name) == 0) {
            number->point += units[i].exponent;
            return true;
        }
    }
    return *number->rest == '\0';
}

const char *ticks_parse(const struct tick_scale *scale, const char *text, wd_time *ticks) {
    static const char too_large[] = "does not fit in 63 bits of ticks; use a longer tick";
    struct decimal number;
    if (!decimal_read(text, &number) || !apply_unit(scale, &number))
        return scale->in_seconds ? "is not a time, such as 2.5, 10ms or 1us" : "is not a time, such as 2.5 or 1e3";
    *ticks = 0;
    if (number.count == 0)
        return NULL;
    if (number.negative)
        return "is negative";
    const long whole_digits = number.point - scale->exponent;
    if (whole_digits > MOST_DIGITS)
        return too_large;
    /* Halves round up, and one digit past the point decides that for any mantissa. */
    const uint128 tenths = leading_digits(&number, whole_digits + 1);
    const uint128 rounded = (tenths + (uint128)5 * scale->mantissa) / ((uint128)10 * scale->mantissa);
    if (rounded >= WD_NEVER)
        return too_large;
    *ticks = (wd_time)rounded;
    return rounded == 0 ? "would round to zero ticks; use a shorter tick" : NULL;
}

const char *integer_parse(const char *text, int64_t *value) {
    struct decimal number;
    if (!decimal_read(text, &number) || *number.rest != '\0' || (number.count > 0 && number.point < number.count))
        return "is not a whole number";
    const long digits = number.count > 0 ? number.point : 0;
    if (digits > MOST_DIGITS || leading_digits(&number, digits) > INT64_MAX)
        return "is too large";
    *value = (number.negative ? -1 : 1) * (int64_t)leading_digits(&number, digits);
    return NULL;
}

void ticks_print(const struct tick_scale *scale, wd_time ticks, bytes *text) {
    char digits[128];
    size_t first = sizeof digits;
    uint128 rest = (uint128)(ticks < 0 ? 0 - (uint64_t)ticks : (uint64_t)ticks) * scale->mantissa;
    for (int zero = 0; zero < scale->exponent && rest > 0; zero++)
        digits[--first] = '0';
    for (int decimals = MAX(-scale->exponent, 0); rest > 0 || decimals >= 0; decimals--) {
        /* Dividing 128 bits is a library call, and rarely needed. */
        const uint128 quotient = rest >> 64 ? rest / 10 : (uint64_t)rest / 10;
        const char digit = (char)('0' + (rest - quotient * 10));
        rest = quotient;
        if (digit != '0' || decimals <= 0 || first < sizeof digits)
            digits[--first] = digit;
        if (decimals == 1 && first < sizeof digits)
            digits[--first] = '.';
    }
    if (ticks < 0)
        digits[--first] = '-';
    bytes_append(text, digits + first, sizeof digits - first);
}
