/* From a field's text to its value, or to a refusal that names the place. */
#include "input/input.h"
#include "model/builder.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>

enum { WHAT_SIZE = 512 };

struct place {
    char text[PATH_MAX + WHAT_SIZE];
};

static const char *describe(const wd_reader *input, const char *what, struct place *place) {
    if (input->line > 0)
        (void)snprintf(place->text, sizeof place->text, "%s:%zu: %s", input->path, input->line, what);
    else
        (void)snprintf(place->text, sizeof place->text, "%s: %s", input->path, what);
    return place->text;
}

void wd_reader_refuse(const wd_reader *input, const char *format, ...) {
    bytes *refusal = input->builder->refusal;
    struct place place;
    bytes_append_text(refusal, describe(input, "", &place));
    va_list arguments;
    va_start(arguments, format);
    bytes_vprintf(refusal, format, arguments);
    va_end(arguments);
    if (input->formats && input->other_format)
        bytes_printf(refusal, ". The file looks like %s, which is not read here", input->other_format);
    if (input->formats)
        bytes_printf(refusal, ". %s", input->formats);
    builder_escape(input->builder);
}

/* Nearly every number of a large file is a few plain digits. */
static bool read_plain_digits(const char *text, int64_t *value) {
    enum { MOST_SAFE_DIGITS = 18 };
    const char *digits = text + (*text == '-');
    int64_t magnitude = 0;
    size_t count = 0;
    for (; count < MOST_SAFE_DIGITS && digits[count] >= '0' && digits[count] <= '9'; count++)
        magnitude = 10 * magnitude + (digits[count] - '0');
    *value = *text == '-' ? -magnitude : magnitude;
    return count > 0 && digits[count] == '\0';
}

int64_t wd_reader_integer(const wd_reader *input, const char *field, const char *what, int64_t min, int64_t max) {
    int64_t value = 0;
    if (!read_plain_digits(field, &value)) {
        /* A data frame writes 7 as 7.0, but 7.000 may be seven thousand. */
        const char *point = strchr(field, '.');
        const bool may_be_thousands = point && strcmp(point, ".000") == 0 && field[0] != '0';
        const char *problem = may_be_thousands ? "is not a whole number" : integer_parse(field, &value);
        if (problem)
            wd_reader_refuse(input, "%s: \"%.40s\" %s", what, field, problem);
    }
    if (value < min || value > max)
        wd_reader_refuse(input, "%s: %.40s is not between %" PRId64 " and %" PRId64, what, field, min, max);
    return value;
}

/* These two describe the place only when they may need it, as that takes longer than reading the number. */

double wd_reader_quantity(const wd_reader *input, const char *field, const char *unit, const char *what) {
    char *rest = NULL;
    const double plain = strtod(field, &rest);
    if (rest != field && *rest == '\0' && isfinite(plain))
        return plain;
    if (rest == field)
        wd_reader_refuse(input, "%s: \"%.40s\" is not a number", what, field);
    struct place place;
    return wd_parse_quantity(input->builder, field, unit, describe(input, what, &place));
}

wd_time wd_reader_time(const wd_reader *input, const char *field, const char *what) {
    wd_time ticks = 0;
    if (!ticks_parse(&input->builder->model->scale, field, &ticks))
        return ticks;
    struct place place;
    return wd_parse_time(input->builder, field, describe(input, what, &place));
}
