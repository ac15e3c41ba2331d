/* Reads the list of one --vary: values, and ranges such as 1..8, 0.1..0.9:0.1, 1..1024:x2 and 1ms..5ms. */
#include "base/fraction.h"
#include "sweep/design.h"

#include <ctype.h>
#include <math.h>

struct term {
    struct fraction number;
    const char *unit;
    size_t unit_length;
};

struct range {
    struct term from, to, step;
    bool has_step, multiplies;
};

/* Returns the rest of the text, or NULL if it starts with no number. */
static const char *parse_term(const char *text, struct term *term) {
    term->unit = fraction_parse(text, &term->number);
    if (!term->unit)
        return NULL;
    /* The bytes past ASCII are for the micro sign. */
    for (term->unit_length = 0;
         isalpha((unsigned char)term->unit[term->unit_length]) || term->unit[term->unit_length] & 0x80;)
        term->unit_length++;
    return term->unit + term->unit_length;
}

/* False if the item is a plain value, as a path such as ../flows.txt is. */
static bool parse_range(const struct drafting *drafting, const char *item, struct range *range) {
    const char *rest = parse_term(item, &range->from);
    if (!rest || strncmp(rest, "..", 2) != 0 || rest[2] == '/')
        return false;
    /* In 1...5 the third point could be the decimal one of .5. */
    rest = rest[2] == '.' ? NULL : parse_term(rest + 2, &range->to);
    range->has_step = rest && *rest == ':';
    range->multiplies = range->has_step && rest[1] == 'x';
    if (range->has_step)
        rest = parse_term(rest + 1 + range->multiplies, &range->step);
    if (!rest || *rest != '\0')
        wd_refuse(drafting->builder, "--vary: \"%s\" is not a range such as 1..8, 0.1..0.9:0.1 or 1..1024:x2", item);
    return true;
}

static bool have_same_unit(struct term a, struct term b) {
    return a.unit_length == b.unit_length && memcmp(a.unit, b.unit, a.unit_length) == 0;
}

static bool has_units(const wd_builder *builder, const wd_field *field) {
    return field->kind == WD_TIME ? builder->model->scale.in_seconds : field->kind == WD_REAL && field->unit;
}

static double size_of_unit(wd_builder *builder, const wd_field *field, struct term term) {
    const char *one = wd_format(builder, "1%.*s", (int)term.unit_length, term.unit);
    return field->kind == WD_TIME ? (double)wd_parse_time(builder, one, "--vary")
                                  : wd_parse_quantity(builder, one, field->unit, "--vary");
}

/* False unless one of the units is a whole multiple of the other, which keeps the number exact. */
static bool convert(wd_builder *builder, const wd_field *field, struct term *term, struct term like) {
    if (have_same_unit(*term, like))
        return true;
    if (!has_units(builder, field))
        return false;
    const double ratio = size_of_unit(builder, field, *term) / size_of_unit(builder, field, like);
    const double multiple = fmax(ratio, 1 / ratio);
    if (multiple > 1e18 || fabs(multiple - round(multiple)) > 1e-14 * multiple)
        return false;
    term->number =
        (ratio > 1 ? fraction_multiply : fraction_divide)(term->number, fraction_of_integer(llround(multiple)));
    return true;
}

/* The values are written in the unit of the first. A step with no unit has that of both ends. */
static void unify_units(wd_builder *builder, const wd_field *field, const char *item, struct range *range) {
    const bool is_step_bare = range->step.unit_length == 0;
    if (range->multiplies && !is_step_bare)
        wd_refuse(builder, "--vary: the factor of the range \"%s\" must have no unit", item);
    if (!convert(builder, field, &range->to, range->from) ||
        (!is_step_bare && !convert(builder, field, &range->step, range->from)))
        wd_refuse(builder, "--vary: the range \"%s\" must have one unit throughout", item);
    if (!range->multiplies && is_step_bare && !have_same_unit(range->from, range->to))
        wd_refuse(builder, "--vary: the range \"%s\" needs a step with a unit, as in 500us..2ms:500us", item);
}

static void check_range(const struct drafting *drafting, const char *item, const struct range *range) {
    if (!range->has_step && (range->from.number.denominator != 1 || range->to.number.denominator != 1))
        wd_refuse(drafting->builder, "--vary: the range \"%s\" needs a step, as in 0.1..0.9:0.1", item);
    if (range->multiplies &&
        (range->step.number.value <= 1 || range->from.number.value <= 0 || range->to.number.value <= 0))
        wd_refuse(drafting->builder, "--vary: the range \"%s\" needs positive ends and a factor above 1", item);
    if (range->step.number.value <= 0)
        wd_refuse(drafting->builder, "--vary: the range \"%s\" needs a positive step, even if it runs downwards", item);
}

static struct fraction next_in(const struct range *range, struct fraction value, bool rises) {
    if (range->multiplies)
        return (rises ? fraction_multiply : fraction_divide)(value, range->step.number);
    return (rises ? fraction_add : fraction_subtract)(value, range->step.number);
}

static void add_range(const struct drafting *drafting, const char *item, const struct range *range) {
    const struct fraction from = range->from.number;
    const struct fraction to = range->to.number;
    const double steps = range->multiplies ? log(to.value / from.value) / log(range->step.number.value)
                                           : (to.value - from.value) / range->step.number.value;
    design_require_room(drafting, floor(fabs(steps)));
    const int direction = fraction_compare(to, from) < 0 ? -1 : 1;
    if (fraction_compare(from, to) != 0 && fraction_compare(next_in(range, from, direction > 0), to) == direction)
        wd_refuse(drafting->builder, "--vary: the range \"%s\" has only one value, as its first step passes its end",
                  item);
    bytes *text = &drafting->builder->scratch;
    for (struct fraction value = from; fraction_compare(value, to) != direction;
         value = next_in(range, value, direction > 0)) {
        /* Rounding could lose the last value, or never reach it. Powers of 1.1 have to be rounded, though. */
        if (!fraction_is_exact(range->multiplies ? from : value) || !fraction_is_exact(to))
            wd_refuse(drafting->builder, "--vary: the range \"%s\" needs more than 18 digits; list its values", item);
        text->count = 0;
        fraction_print(value, text);
        bytes_append(text, range->from.unit, range->from.unit_length);
        design_add_cell(drafting, text->items, text->count);
    }
}

/* An item ends at a comma, unless that is inside brackets or follows a backslash. Returns the rest after it, or NULL.
 */
static const char *take_item(const char *text, char *item) {
    size_t length = 0;
    text += strspn(text, " ");
    for (int depth = 0; *text != '\0' && (*text != ',' || depth > 0); text++) {
        if (text[0] == '\\' && text[1] == ',')
            text++;
        depth += (*text == '(' || *text == '[') - (*text == ')' || *text == ']');
        item[length++] = *text;
    }
    while (length > 0 && item[length - 1] == ' ')
        length--;
    item[length] = '\0';
    return *text == ',' ? text + 1 : NULL;
}

void design_add_list(const struct drafting *drafting, const char *list) {
    wd_builder *builder = drafting->builder;
    const char *equals = strchr(list, '=');
    if (!equals || equals == list)
        wd_refuse(builder, "--vary: \"%s\" is not NAME=VALUE,VALUE...", list);
    design_begin_axis(drafting);
    size_t name_length = (size_t)(equals - list);
    while (name_length > 0 && list[name_length - 1] == ' ')
        name_length--;
    const wd_field *field = design_add_column(drafting, "--vary", builder_copy_text(builder, list, name_length));
    char *item = wd_alloc(builder, strlen(list), 1);
    for (const char *rest = equals + 1; rest;) {
        rest = take_item(rest, item);
        if (item[0] == '\0')
            wd_refuse(builder, "--vary: \"%s\" has an empty value", list);
        struct range range = {.step.number = fraction_of_integer(1)};
        if (parse_range(drafting, item, &range)) {
            unify_units(builder, field, item, &range);
            check_range(drafting, item, &range);
            add_range(drafting, item, &range);
        } else {
            design_add_cell(drafting, item, strlen(item));
        }
    }
    const struct axis *axis = &VECTOR_LAST(drafting->design->axes);
    for (size_t row = 0; row < axis->rows; row++)
        design_check_value(drafting, "--vary", field, axis->texts.items + axis->cells.items[row]);
}
