/* Numbers as spreadsheets write them: 0,5 and 1 000 000 and 1.234,5. Only a number such as 1,500 or 1.500 can be read
 * in two ways. The table's other numbers then show which mark is the decimal one, if anything does. */
#include "input/csv.h"
#include "model/builder.h"

#include <ctype.h>
#include <strings.h>

static const char DIGITS[] = "0123456789";

/* A number's whole part, if it is written in groups of three digits. */
struct grouping {
    size_t groups; /* after the first; 0 if it is not written so */
    char mark;     /* the first byte of what separates them */
    const char *rest;
};

static const char *after_sign(const char *text) {
    return text + (*text == '-' || *text == '+');
}

static struct grouping find_grouping(const char *text) {
    /* The last three are two spaces that do not break, and a typographic apostrophe. */
    static const char *const marks[] = {",", ".", "'", " ", "\xC2\xA0", "\xE2\x80\xAF", "\xE2\x80\x99"};
    const size_t lead = strspn(text, DIGITS);
    for (size_t i = 0; lead >= 1 && lead <= 3 && *text != '0' && i < LENGTH(marks); i++) {
        const size_t length = strlen(marks[i]);
        struct grouping grouping = {0, marks[i][0], text + lead};
        while (strncmp(grouping.rest, marks[i], length) == 0 && strspn(grouping.rest + length, DIGITS) == 3) {
            grouping.rest += length + 3;
            grouping.groups++;
        }
        /* The mark cannot be the decimal one as well, and a number with an exponent has no groups. */
        if (grouping.groups > 0 && (*grouping.rest != grouping.mark || grouping.mark == ' ') &&
            tolower((unsigned char)*grouping.rest) != 'e')
            return grouping;
    }
    return (struct grouping){.rest = text + lead};
}

static bool is_point_or_comma(char character) {
    return character == '.' || character == ',';
}

static bool is_ambiguous(struct grouping grouping) {
    return grouping.groups == 1 && is_point_or_comma(grouping.mark) && !is_point_or_comma(*grouping.rest);
}

/* What one cell shows of the decimal mark. */
static enum decimal_mark evidence_of(const char *cell) {
    const struct grouping grouping = find_grouping(after_sign(cell));
    if (!isdigit((unsigned char)*after_sign(cell)) || is_ambiguous(grouping))
        return DECIMAL_UNKNOWN;
    if (is_point_or_comma(*grouping.rest) && isdigit((unsigned char)grouping.rest[1])) {
        if (strpbrk(grouping.rest + 1, ".,")) /* an address, a date or a list */
            return DECIMAL_UNKNOWN;
        return *grouping.rest == '.' ? DECIMAL_POINT : DECIMAL_COMMA;
    }
    if (grouping.groups > 0 && is_point_or_comma(grouping.mark))
        return grouping.mark == ',' ? DECIMAL_POINT : DECIMAL_COMMA;
    return DECIMAL_UNKNOWN;
}

static enum decimal_mark find_decimal_mark(const wd_csv *csv) {
    enum decimal_mark found = DECIMAL_UNKNOWN;
    struct row row = {0};
    for (struct csv_place place = csv->first; *place.text != '\0';) {
        csv_read_row(csv, &place, &row);
        for (size_t column = 0; column < (csv->positions ? csv->column_count : row.width); column++) {
            const enum decimal_mark shown = evidence_of(row_cell(&row, csv_position(csv, column)));
            if (shown != DECIMAL_UNKNOWN && found != DECIMAL_UNKNOWN && shown != found)
                return DECIMAL_BOTH;
            if (shown != DECIMAL_UNKNOWN)
                found = shown;
        }
    }
    return found;
}

/* For an ambiguous number: whether its mark is the decimal one. Refuses if nothing tells. */
static bool is_decimal(wd_csv *csv, const char *cell, const char *what, bool is_whole_as_a_rule) {
    const struct grouping grouping = find_grouping(after_sign(cell));
    if (csv->decimal_mark == DECIMAL_NOT_SOUGHT)
        csv->decimal_mark = find_decimal_mark(csv);
    if (csv->decimal_mark == DECIMAL_POINT || csv->decimal_mark == DECIMAL_COMMA)
        return (grouping.mark == '.') == (csv->decimal_mark == DECIMAL_POINT);
    /* Spreadsheets separate cells with semicolons just where the comma is decimal. */
    const bool is_usual_mark = grouping.mark == '.' || (csv->separator == ';' && csv->width > 1);
    const bool has_unit = *grouping.rest != '\0';
    if (csv->decimal_mark == DECIMAL_BOTH || !is_usual_mark || (is_whole_as_a_rule && !has_unit))
        wd_reader_refuse(csv->input,
                         "%s: \"%.40s\" is ambiguous, as the mark may be decimal or group thousands; write it without",
                         what, cell);
    return true;
}

static char *reserve_number(wd_csv *csv, size_t length) {
    if (length >= csv->number_capacity) {
        csv->number_capacity = 2 * (length + 1);
        csv->number = wd_scratch(csv->input->builder, csv->number, csv->number_capacity, 1);
    }
    return csv->number;
}

/* The cell with no marks between groups, and with a decimal point. It lasts until the next call. */
static const char *plain_number(wd_csv *csv, size_t column, const char *what, bool is_whole_as_a_rule) {
    const char *cell = after_blanks(wd_csv_text(csv, column));
    if (*cell == '\0')
        wd_reader_refuse(csv->input, "%s is missing", what);
    struct grouping grouping = find_grouping(after_sign(cell));
    if (is_ambiguous(grouping) && is_decimal(csv, cell, what, is_whole_as_a_rule))
        grouping = (struct grouping){.rest = strchr(cell, grouping.mark)};
    const bool has_decimal_comma = *grouping.rest == ',' && !strpbrk(grouping.rest + 1, ".,");
    if (grouping.groups == 0 && !has_decimal_comma)
        return cell;
    char *to = reserve_number(csv, strlen(cell));
    for (const char *from = cell; from < grouping.rest; from++)
        if (from == cell || isdigit((unsigned char)*from))
            *to++ = *from;
    memcpy(to, grouping.rest, strlen(grouping.rest) + 1);
    if (has_decimal_comma)
        *to = '.';
    return csv->number;
}

int64_t wd_csv_integer(wd_csv *csv, size_t column, const char *what, int64_t min, int64_t max) {
    return wd_reader_integer(csv->input, plain_number(csv, column, what, true), what, min, max);
}

static const char *symbol_of(const char *unit) {
    static const char *const symbols[][2] = {{"seconds", "s"}, {"sec", "s"}, {"bytes", "B"}};
    for (size_t i = 0; i < LENGTH(symbols); i++)
        if (strcasecmp(unit, symbols[i][0]) == 0)
            return symbols[i][1];
    return unit;
}

/* A number with no unit of its own takes that of its column's heading. */
static const char *add_unit(wd_csv *csv, size_t column, const char *number) {
    const size_t length = strlen(number);
    if (!csv->units || !csv->units[column] || !isdigit((unsigned char)number[length - 1]))
        return number;
    const char *unit = symbol_of(csv->units[column]);
    const bool is_in_place = number == csv->number;
    char *joined = reserve_number(csv, length + strlen(unit));
    if (!is_in_place)
        memcpy(joined, number, length + 1);
    memcpy(joined + length, unit, strlen(unit) + 1);
    return joined;
}

const char *csv_number_text(wd_csv *csv, size_t column, const char *what, bool is_whole_as_a_rule, bool takes_unit) {
    const char *number = plain_number(csv, column, what, is_whole_as_a_rule);
    return takes_unit ? add_unit(csv, column, number) : number;
}

static double read_quantity(wd_csv *csv, size_t column, const char *unit, const char *what, bool is_whole_as_a_rule) {
    return wd_reader_quantity(csv->input, csv_number_text(csv, column, what, is_whole_as_a_rule, unit != NULL), unit,
                              what);
}

double wd_csv_quantity(wd_csv *csv, size_t column, const char *unit, const char *what) {
    return read_quantity(csv, column, unit, what, false);
}

double wd_csv_amount(wd_csv *csv, size_t column, const char *unit, const char *what) {
    return read_quantity(csv, column, unit, what, true);
}

wd_time wd_csv_time(wd_csv *csv, size_t column, const char *what) {
    const bool takes_units = csv->input->builder->model->scale.in_seconds;
    return wd_reader_time(csv->input, csv_number_text(csv, column, what, false, takes_units), what);
}
