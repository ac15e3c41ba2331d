#include "base/hash.h"
#include "runtime/lone_atomic.h"

#include <criterion/criterion.h>
#include <math.h>

enum { DRAWS = 200000, DISTRIBUTIONS = 8 };

static double draw(wd_context *ctx, size_t distribution) {
    static const wd_cdf_point points[] = {{0, 0}, {1, 0.5}, {3, 1}};
    switch (distribution) {
    case 0:
        return wd_uniform(ctx, 2, 8);
    case 1:
        return wd_exponential(ctx, 2);
    case 2:
        return wd_normal(ctx, 1, 3);
    case 3:
        return wd_lognormal(ctx, 0, 0.5);
    case 4:
        return wd_pareto(ctx, 9, 10);
    case 5:
        return wd_bernoulli(ctx, 0.2);
    case 6:
        return (double)wd_random_below(ctx, 6);
    default:
        return wd_empirical(ctx, points, LENGTH(points));
    }
}

Test(distributions, have_their_moments_and_always_the_same_bits) {
    const double moments[DISTRIBUTIONS][2] = {
        {5, 3},     {2, 4},      {1, 9},           {exp(0.125), (exp(0.25) - 1) * exp(0.25)},
        {10, 1.25}, {0.2, 0.16}, {2.5, 35.0 / 12}, {1.25, 37.0 / 48}};
    struct lone_atomic *lone = lone_atomic_new();
    uint64_t bits = 0;
    for (size_t distribution = 0; distribution < DISTRIBUTIONS; distribution++) {
        wd_tally tally = {0};
        for (size_t i = 0; i < DRAWS; i++) {
            const double value = draw(&lone->context, distribution);
            wd_tally_add(&tally, value);
            bits = hash_step(bits, hash_bytes(&value, sizeof value));
        }
        const double *expected = moments[distribution];
        cr_assert(fabs(tally.mean - expected[0]) < 4 * sqrt(expected[1] / DRAWS), "%zu: mean %g", distribution,
                  tally.mean);
        cr_assert(fabs(wd_tally_variance(&tally) / expected[1] - 1) < 0.04, "%zu: variance", distribution);
    }
    /* Every CPU and compiler must give this. Changing it changes every user's results. */
    cr_assert_eq(bits, UINT64_C(0xa9cc22dbfe6fac75), "%#llx", (unsigned long long)bits);
    lone_atomic_free(lone);
}

Test(distributions, the_exponential_has_its_shape_far_into_the_tail) {
    enum { MANY = 4000000, BINS = 100 };
    struct lone_atomic *lone = lone_atomic_new();
    double counts[BINS] = {0};
    for (size_t i = 0; i < MANY; i++)
        counts[(size_t)fmin(10 * wd_exponential(&lone->context, 1), BINS - 1)]++;
    double chi_square = 0;
    for (int bin = 0; bin < BINS; bin++) {
        const double expected = MANY * (exp(-0.1 * bin) - (bin + 1 < BINS ? exp(-0.1 * (bin + 1)) : 0));
        chi_square += (counts[bin] - expected) * (counts[bin] - expected) / expected;
    }
    /* The 99.9th percentile for 99 degrees of freedom. */
    cr_assert_lt(chi_square, 148.2, "%g", chi_square);
    lone_atomic_free(lone);
}

Test(distributions, log_and_exp_are_within_two_units_in_the_last_place) {
    double worst = 0;
    for (uint64_t i = 0; i < DRAWS; i++) {
        const double x =
            ldexp(1 + (double)(hash_mix(1, i) >> 12) * 0x1p-52, (int)(i % 2 ? i % 2000 : 999 + i % 3) - 1000);
        const double y = ((double)(hash_mix(2, i) >> 11) * 0x1p-53 - 0.5) * (i % 2 ? 1400 : 2);
        worst = fmax(worst, fmax(fabs(wd_math_log(x) / log(x) - 1), fabs(wd_math_exp(y) / exp(y) - 1)));
    }
    cr_assert_leq(worst, 2 * 0x1p-52, "%g", worst * 0x1p52);
    cr_assert(wd_math_log(1) == 0 && wd_math_log(0) == -INFINITY && isnan(wd_math_log(-1)) &&
              wd_math_exp(1e3) == INFINITY);
}
