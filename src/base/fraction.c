#include "base/fraction.h"

#include <ctype.h>

__extension__ typedef __int128 int128;

enum { MOST_DIGITS = 36 }; /* that an int128 holds, with room to spare */

static struct fraction inexact(double value) {
    return (struct fraction){.value = value};
}

static int128 magnitude(int128 value) {
    return value < 0 ? -value : value;
}

/* The denominator is not zero. */
static struct fraction reduce(int128 numerator, int128 denominator) {
    int128 divisor = magnitude(denominator);
    for (int128 rest = magnitude(numerator); rest != 0;) {
        const int128 next = divisor % rest;
        divisor = rest;
        rest = next;
    }
    if (denominator < 0)
        divisor = -divisor;
    numerator /= divisor;
    denominator /= divisor;
    const double value = (double)numerator / (double)denominator;
    if (magnitude(numerator) > INT64_MAX || denominator > INT64_MAX)
        return inexact(value);
    return (struct fraction){(int64_t)numerator, (int64_t)denominator, value};
}

struct fraction fraction_of_integer(int64_t integer) {
    return reduce(integer, 1);
}

static int128 power_of_ten(long exponent) {
    int128 power = 1;
    while (exponent-- > 0)
        power *= 10;
    return power;
}

const char *fraction_parse(const char *text, struct fraction *fraction) {
    const char *at = text + (*text == '-' || *text == '+');
    int128 digits = 0;
    long count = 0;
    long exponent = 0;
    /* A point that another follows is not the number's own, as in the range 1..5. */
    for (bool after_point = false; isdigit((unsigned char)*at) || (*at == '.' && !after_point && at[1] != '.'); at++) {
        if (*at == '.') {
            after_point = true;
            continue;
        }
        if (++count <= MOST_DIGITS)
            digits = 10 * digits + (*at - '0');
        exponent -= after_point;
    }
    if (count == 0)
        return NULL;
    if (tolower((unsigned char)*at) == 'e' && isdigit((unsigned char)at[1 + (at[1] == '-' || at[1] == '+')])) {
        char *end = NULL;
        const long given = strtol(at + 1, &end, 10);
        exponent += MAX(INT32_MIN, MIN(given, INT32_MAX));
        at = end;
    }
    if (*text == '-')
        digits = -digits;
    if (count + MAX(exponent, 0) > MOST_DIGITS || -exponent > MOST_DIGITS)
        *fraction = inexact(strtod(text, NULL));
    else
        *fraction = reduce(digits * power_of_ten(exponent), power_of_ten(-exponent));
    /* Dividing would round a long number twice. One with no other digit than 0 may be the start of 0x1. */
    if (digits != 0)
        fraction->value = strtod(text, NULL);
    return at;
}

static bool are_exact(struct fraction a, struct fraction b) {
    return fraction_is_exact(a) && fraction_is_exact(b);
}

struct fraction fraction_add(struct fraction a, struct fraction b) {
    if (!are_exact(a, b))
        return inexact(a.value + b.value);
    return reduce((int128)a.numerator * b.denominator + (int128)b.numerator * a.denominator,
                  (int128)a.denominator * b.denominator);
}

struct fraction fraction_subtract(struct fraction a, struct fraction b) {
    return fraction_add(a, (struct fraction){-b.numerator, b.denominator, -b.value});
}

struct fraction fraction_multiply(struct fraction a, struct fraction b) {
    if (!are_exact(a, b))
        return inexact(a.value * b.value);
    return reduce((int128)a.numerator * b.numerator, (int128)a.denominator * b.denominator);
}

struct fraction fraction_divide(struct fraction a, struct fraction b) {
    if (!are_exact(a, b) || b.numerator == 0)
        return inexact(a.value / b.value);
    return reduce((int128)a.numerator * b.denominator, (int128)a.denominator * b.numerator);
}

int fraction_compare(struct fraction a, struct fraction b) {
    if (!are_exact(a, b))
        return COMPARE(a.value, b.value);
    return COMPARE((int128)a.numerator * b.denominator, (int128)b.numerator * a.denominator);
}

static bool has_last_digit(int64_t denominator) {
    while (denominator % 2 == 0)
        denominator /= 2;
    while (denominator % 5 == 0)
        denominator /= 5;
    return denominator == 1;
}

void fraction_print(struct fraction fraction, bytes *text) {
    if (!fraction_is_exact(fraction) || !has_last_digit(fraction.denominator)) {
        bytes_append_real(text, fraction.value);
        return;
    }
    if (fraction.numerator < 0)
        bytes_append_char(text, '-');
    int128 rest = magnitude(fraction.numerator);
    bytes_append_integer(text, (int64_t)(rest / fraction.denominator));
    rest %= fraction.denominator;
    if (rest != 0)
        bytes_append_char(text, '.');
    for (; rest != 0; rest %= fraction.denominator) {
        rest *= 10;
        bytes_append_char(text, (char)('0' + rest / fraction.denominator));
    }
}
