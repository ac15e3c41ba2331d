/* Distributions of time, written as text. */
#include <warpdevs/frames.h>

#include "parts.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

struct arguments {
    size_t count;
    double values[];
};

static double argument(const void *arguments, size_t position) {
    return ((const struct arguments *)arguments)->values[position];
}

/* Stands for a constant, whose data is its exact count of ticks. */
static double draw_constant(wd_context *ctx, const void *ticks) {
    return wd_to_units(ctx, *(const wd_time *)ticks);
}

static double draw_exponential(wd_context *ctx, const void *data) {
    return wd_exponential(ctx, argument(data, 0));
}

static double draw_uniform(wd_context *ctx, const void *data) {
    return wd_uniform(ctx, argument(data, 0), argument(data, 1));
}

/* The mean is not negative, so at least half of the draws pass. */
static double draw_normal(wd_context *ctx, const void *data) {
    for (;;) {
        const double value = wd_normal(ctx, argument(data, 0), argument(data, 1));
        if (value >= 0)
            return value;
    }
}

static double draw_lognormal(wd_context *ctx, const void *data) {
    return wd_lognormal(ctx, argument(data, 0), argument(data, 1));
}

static double draw_pareto(wd_context *ctx, const void *data) {
    return wd_pareto(ctx, argument(data, 0), argument(data, 1));
}

static double draw_weibull(wd_context *ctx, const void *data) {
    const double base = wd_exponential(ctx, 1);
    return base > 0 ? argument(data, 0) * wd_math_pow(base, 1 / argument(data, 1)) : 0;
}

/* Marsaglia and Tsang's method, for a shape of at least 1. Its cost does not depend on the shape. */
static double unit_gamma(wd_context *ctx, double shape) {
    const double centre = shape - 1.0 / 3;
    for (;;) {
        const double normal = wd_normal(ctx, 0, 1);
        const double root = 1 + normal / sqrt(9 * centre);
        const double cube = root * root * root;
        if (root > 0 && -wd_exponential(ctx, 1) < normal * normal / 2 + centre * (1 - cube + wd_math_log(cube)))
            return centre * cube;
    }
}

static double draw_gamma(wd_context *ctx, const void *data) {
    const double shape = argument(data, 0);
    const double drawn = unit_gamma(ctx, shape < 1 ? shape + 1 : shape);
    const double shrinkage = shape < 1 ? wd_math_exp(-wd_exponential(ctx, 1) / shape) : 1;
    return drawn * shrinkage * argument(data, 1) / shape;
}

static double draw_empirical(wd_context *ctx, const void *data) {
    const struct arguments *arguments = data;
    return wd_empirical(ctx, (const wd_cdf_point *)arguments->values, arguments->count / 2);
}

static bool are_unsigned(const struct arguments *arguments) {
    for (size_t i = 0; i < arguments->count; i++)
        if (arguments->values[i] < 0)
            return false;
    return true;
}

static bool are_positive(const struct arguments *arguments) {
    return arguments->values[0] > 0 && arguments->values[arguments->count - 1] > 0;
}

static bool is_range(const struct arguments *arguments) {
    return arguments->values[0] >= 0 && arguments->values[0] <= arguments->values[1];
}

static bool has_deviation(const struct arguments *arguments) {
    return arguments->values[1] >= 0;
}

static bool is_cdf(const struct arguments *arguments) {
    for (size_t i = 2; i < arguments->count; i++)
        if (arguments->values[i] < arguments->values[i - 2])
            return false;
    return arguments->count % 2 == 0 && are_unsigned(arguments) && arguments->values[arguments->count - 1] == 1;
}

static const struct distribution {
    const char *name, *usage;
    size_t arguments; /* 0 for any number */
    bool (*accepts)(const struct arguments *arguments);
    double (*draw)(wd_context *ctx, const void *data);
} distributions[] = {
    {"exponential", "(mean), with a positive mean", 1, are_positive, draw_exponential},
    {"uniform", "(low, high), with 0 <= low <= high", 2, is_range, draw_uniform},
    {"normal", "(mean, deviation), neither negative", 2, are_unsigned, draw_normal},
    {"lognormal", "(mu, sigma), with sigma not negative", 2, has_deviation, draw_lognormal},
    {"pareto", "(scale, shape), both positive", 2, are_positive, draw_pareto},
    {"weibull", "(scale, shape), both positive", 2, are_positive, draw_weibull},
    {"gamma", "(shape, mean), both positive", 2, are_positive, draw_gamma},
    {"erlang", "(stages, mean), both positive", 2, are_positive, draw_gamma},
    {"empirical", "(value, cumulative, ...), with both rising and a last cumulative of 1", 0, is_cdf, draw_empirical},
    {0},
};

static const struct distribution *find_distribution(wd_builder *builder, const char *text, const char *what) {
    const char *name = text + strspn(text, " ");
    const size_t length = strcspn(name, " (");
    const char *known = "";
    for (const struct distribution *each = distributions; each->name; each++)
        if (strlen(each->name) == length && strncasecmp(each->name, name, length) == 0)
            return each;
    for (const struct distribution *each = distributions; each->name; each++)
        known = wd_format(builder, "%s, %s", known, each->name);
    wd_refuse(builder, "%s: \"%s\" is not one of a number%s", what, text, known);
}

/* NULL unless the text ends in a list in brackets. */
static const struct arguments *read_arguments(wd_builder *builder, const char *text, const char *what) {
    const char *open = strchr(text, '(');
    const char *close = open ? strchr(open, ')') : NULL;
    if (!close || close[1 + strspn(close + 1, " ")] != '\0')
        return NULL;
    const struct text_list list =
        text_list_read(builder, wd_format(builder, "%.*s", (int)(close - open - 1), open + 1), what);
    struct arguments *arguments = wd_alloc(builder, 1, sizeof *arguments + list.count * sizeof(double));
    for (; arguments->count < list.count; arguments->count++)
        arguments->values[arguments->count] = wd_parse_quantity(builder, list.items[arguments->count], NULL, what);
    return list.count > 0 ? arguments : NULL;
}

wd_duration wd_duration_read(wd_builder *builder, wd_duration duration, const char *what) {
    if (duration.draw)
        return duration;
    const char *text = duration.text;
    if (!text)
        wd_refuse(builder, "%s: it needs a time, such as 2.5 or exponential(2)", what);
    if (!isalpha((unsigned char)text[strspn(text, " ")])) {
        wd_time *ticks = wd_alloc(builder, 1, sizeof *ticks);
        *ticks = wd_parse_time(builder, text, what);
        return (wd_duration){text, draw_constant, ticks};
    }
    const struct distribution *distribution = find_distribution(builder, text, what);
    const struct arguments *arguments = read_arguments(builder, text, what);
    if (!arguments || (distribution->arguments != 0 && arguments->count != distribution->arguments) ||
        !distribution->accepts(arguments))
        wd_refuse(builder, "%s: \"%s\" is not %s%s", what, text, distribution->name, distribution->usage);
    return (wd_duration){text, distribution->draw, arguments};
}

wd_time wd_duration_draw(wd_context *ctx, const wd_duration *duration) {
    if (duration->draw == draw_constant)
        return *(const wd_time *)duration->data;
    if (!duration->draw)
        wd_fail(ctx, "a duration is used without wd_duration_read");
    return wd_to_ticks(ctx, duration->draw(ctx, duration->data));
}
