/* Our printers of numbers against the C library's, and exact sums against wide integers. */
#include "base/exact_sum.h"
#include "base/fraction.h"
#include "base/hash.h"
#include "runtime/labels.h"

#include <criterion/criterion.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static double from_bits(uint64_t bits) {
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Of any size that is printed quickly and a little beyond, with any number of digits or of bits. */
static double draw_real(uint64_t number) {
    const uint64_t bits = hash_mix(number, 1);
    const uint64_t luck = hash_mix(number, 2);
    const double sign = luck >> 63 ? -1 : 1;
    switch (number % 4) {
    case 0:
        return (double)(bits >> 11) * 0x1p-53;
    case 1:
        return sign * ldexp((double)(bits >> 11), (int)(luck % 100) - 95);
    case 2:
        return sign * (double)(bits % power_of_ten(1 + (int)(luck % 17))) / (double)power_of_ten((int)(luck / 32 % 20));
    default:
        return sign * ldexp((double)(bits >> (11 + luck % 53)), -(int)(luck / 64 % 60));
    }
}

/* Criterion's assertions are slow even when they hold. */
static void expect_text(bytes *actual, const char *expected) {
    if (strcmp(bytes_text(actual), expected) != 0)
        cr_assert_fail("%s is not %s", actual->items, expected);
    actual->count = 0;
}

static void check_reading_back(double value, bytes *text) {
    bytes_append_real(text, value);
    const double read = strtod(bytes_text(text), NULL);
    if (read != value || signbit(read) != signbit(value))
        cr_assert_fail("%a is printed as %s", value, text->items);
}

/* The first of 15, 16 and 17 digits that reads back. */
static void check_real(double value, bytes *text) {
    char expected[320];
    int digits = DBL_DIG;
    do
        (void)snprintf(expected, sizeof expected, "%.*g", digits++, value);
    while (strtod(expected, NULL) != value);
    check_reading_back(value, text);
    expect_text(text, expected);
}

Test(numbers, millions_of_reals_read_back_exactly) {
    bytes text = {0};
    for (uint64_t number = 0; number < 4000000; number++, text.count = 0)
        check_reading_back(draw_real(number), &text);
    bytes_free(&text);
}

static void check_neighbours(double value, void (*check)(double, bytes *), bytes *text) {
    for (int step = 0; step < 3; step++)
        value = nextafter(value, 0);
    for (int step = 0; step < 7 && isfinite(value); step++) {
        check(value, text);
        check(-value, text);
        value = nextafter(value, INFINITY);
    }
}

static void check_edges(int widest_exponent, void (*check)(double, bytes *), bytes *text) {
    const double others[] = {0, DBL_MIN, DBL_MAX, 0.1, 0.15, 0.25, 0.3, 2.5, 0.9999995, 99999.95, 999999999999999.9};
    for (size_t i = 0; i < LENGTH(others); i++)
        check_neighbours(others[i], check, text);
    for (int exponent = -widest_exponent; exponent <= widest_exponent; exponent++) {
        char power[16];
        (void)snprintf(power, sizeof power, "1e%d", exponent / 3);
        check_neighbours(strtod(power, NULL), check, text);
        check_neighbours(ldexp(1, exponent), check, text);
    }
}

Test(numbers, reals_have_no_more_digits_than_they_need) {
    bytes text = {0};
    check_edges(1075, check_real, &text);
    check_real(INFINITY, &text);
    for (uint64_t number = 0; number < 400000; number++) {
        const double any = from_bits(hash_mix(number, 3));
        check_real(number % 50 == 0 && isfinite(any) ? any : draw_real(number), &text);
    }
    bytes_free(&text);
}

static void check_fraction(double value, bytes *text) {
    struct fraction fraction;
    text->count = 0;
    bytes_append_real(text, value);
    cr_assert_not_null(fraction_parse(bytes_text(text), &fraction));
    cr_assert(fraction.value == value, "%s", text->items);
    text->count = 0;
    fraction_print(fraction, text);
    cr_assert(strtod(bytes_text(text), NULL) == value, "%s", text->items);
}

Test(numbers, typed_numbers_keep_their_values_as_fractions) {
    bytes text = {0};
    check_edges(130, check_fraction, &text);
    bytes_free(&text);
}

static PRINTF(2, 3) void print(bytes *text, const char *format, ...) {
    BYTES_FORMAT_REST(text, format);
}

#define CHECK_FORMAT(text, ...)                                                                                        \
    do {                                                                                                               \
        char expected[1024];                                                                                           \
        (void)snprintf(expected, sizeof expected, __VA_ARGS__);                                                        \
        print(text, __VA_ARGS__);                                                                                      \
        expect_text(text, expected);                                                                                   \
    } while (0)

static void check_precision(double value, int precision, bytes *text) {
    char format[32];
    (void)snprintf(format, sizeof format, "%%.%dg", precision);
    CHECK_FORMAT(text, format, value);
    (void)snprintf(format, sizeof format, "%%.%df", precision);
    CHECK_FORMAT(text, format, value);
}

static void check_all_precisions(double value, bytes *text) {
    for (int precision = 0; precision < 20; precision++)
        check_precision(value, precision, text);
}

Test(numbers, formats_give_what_printf_gives) {
    bytes text = {0};
    check_edges(60, check_all_precisions, &text);
    for (uint64_t number = 0; number < 200000; number++) {
        check_precision(draw_real(number), (int)(hash_mix(number, 4) % 19), &text);
        const uint64_t near_power = power_of_ten((int)(number / 2 % 20)) - number / 40 % 2;
        const uint64_t whole = number % 2 ? hash_mix(number, 5) >> number / 2 % 64 : near_power;
        CHECK_FORMAT(&text, "%d,%u %li%zu;%lld", (int)whole, (unsigned)whole, (long)(0 - whole), (size_t)whole,
                     (long long)whole);
    }
    const char *words = "a text that is a good deal longer than the sixteen bytes that are copied in a single stretch";
    for (const char *rest = words; *rest; rest++) {
        char format[128];
        (void)snprintf(format, sizeof format, "%s%%s%s%%g", rest, rest + strlen(rest) / 2);
        CHECK_FORMAT(&text, format, rest, (double)power_of_ten((int)(rest - words) % 8));
    }
    for (size_t start = 0; start <= strlen(words); start++)
        CHECK_FORMAT(&text, "<%s>%g %f", words + start, 1.0 / 3, -0.0);
    CHECK_FORMAT(&text, "%" PRId64 " %g %f", INT64_MIN, NAN, -INFINITY);
    CHECK_FORMAT(&text, "%d %s, then %5d%% %x %c %.2s %lf %e %.*f", 1, "quick", 2, 255U, 'c', "slow", 0.5, 0.5, 2,
                 0.125);
    bytes_free(&text);
}

Test(numbers, a_label_prints_times_as_ticks_print_does) {
    static const char *const ticks[] = {"1", "0.1", "1e-9", "1e-12", "1e-16", "1e-17", "0.25", "1000"};
    bytes expected = {0};
    bytes text = {0};
    for (size_t i = 0; i < LENGTH(ticks); i++) {
        struct tick_scale scale;
        cr_assert_null(tick_scale_parse(ticks[i], &scale));
        struct time_label label = {0};
        uint64_t tick = 0;
        for (uint64_t number = 0; number < 50000; number++, expected.count = 0) {
            const uint64_t draw = hash_mix(number, i);
            const uint64_t round = power_of_ten((int)(draw / 4 % 19));
            const uint64_t next[] = {tick + draw % 3, draw >> draw / 4 % 64, tick / round * round,
                                     INT64_MAX - draw % 3};
            ticks_print(&scale, (wd_time)tick, &expected);
            bytes_end_at(&text, labels_put_time(&label, &scale, (wd_time)tick, &text, row_room(&text)));
            expect_text(&text, bytes_text(&expected));
            tick = next[draw % LENGTH(next)];
        }
    }
    bytes_free(&expected);
    bytes_free(&text);
}

Test(numbers, an_exact_sum_is_rounded_once) {
    for (uint64_t seed = 0; seed < 20000; seed++) {
        struct exact_sum parts[2] = {0};
        const int scale = seed % 2 ? 0 : (int)(seed % 1900) - 1000;
        __int128 expected = 0;
        for (uint64_t i = 0; i < 1 + seed % 12; i++) {
            const uint64_t draw = hash_mix(seed, i);
            const int64_t term = (int64_t)draw >> (11 + draw % 50);
            const int shift = (int)(draw / 64 % 3 * 25);
            const int64_t times = (int64_t)(draw / 256 % 2001) - 1000;
            exact_sum_add(&parts[draw / 7 % 2], ldexp((double)term, shift + scale), times);
            expected += (__int128)term * times * ((int64_t)1 << shift);
        }
        bytes packed = {0};
        exact_sum_pack(&parts[1], &packed);
        exact_sum_merge_packed(&parts[0], packed.items);
        bytes_free(&packed);
        if (exact_sum_value(&parts[0]) != ldexp((double)expected, scale))
            cr_assert_fail("seed %" PRIu64, seed);
    }
}

Test(numbers, unusual_terms_can_be_taken_out_of_a_sum) {
    struct exact_sum sum = {0};
    const double terms[] = {DBL_TRUE_MIN, NAN, -DBL_MAX, -DBL_MAX, INFINITY, -INFINITY};
    const double sums[] = {DBL_TRUE_MIN, DBL_TRUE_MIN, -DBL_MAX, -INFINITY, INFINITY};
    for (size_t i = 0; i < LENGTH(terms); i++)
        exact_sum_add(&sum, terms[i], 1);
    cr_assert(isnan(exact_sum_value(&sum)) && sum.terms == 5);
    for (size_t i = LENGTH(sums); i > 0; i--) {
        exact_sum_add(&sum, terms[i], -1);
        cr_assert_eq(exact_sum_value(&sum), sums[i - 1], "with %zu terms", i);
    }
}
