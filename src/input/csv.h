/* A table that is being read. csv_layout.c finds out how it is laid out, csv.c gives its rows, and csv_numbers.c reads
 * the numbers in them. */
#pragma once

#include "input/row.h"

#include <assert.h>

#define NO_POSITION SIZE_MAX

/* A place in the text. */
struct csv_place {
    const char *text;
    size_t line;
};

enum decimal_mark { DECIMAL_NOT_SOUGHT, DECIMAL_UNKNOWN, DECIMAL_POINT, DECIMAL_COMMA, DECIMAL_BOTH };

struct wd_csv {
    wd_reader *input;
    char separator;
    size_t column_count;
    size_t *positions;            /* of each column in a row, or NO_POSITION; NULL for a plain table */
    const char **units;           /* of each column, as its heading gives it in brackets, or NULL */
    size_t least_width;           /* of a row that holds every required column */
    size_t width;                 /* the most cells that a row may fill */
    struct row header;            /* has no cells if there is none */
    struct csv_place first, next; /* of the rows */
    struct row row;

    size_t skipped_rows, first_skipped_line; /* comments that look like rows */
    enum decimal_mark decimal_mark;          /* as the table's own numbers show it */
    char *number;                            /* a cell, rewritten plainly */
    size_t number_capacity;
};

static inline size_t csv_position(const wd_csv *csv, size_t column) {
    assert(!csv->positions || column < csv->column_count);
    return csv->positions ? csv->positions[column] : column;
}

/* A cell that must not be empty, with a decimal point and no marks between groups. If it `takes_unit` and has none, it
 * gets that of its heading. It lasts until the next call. */
const char *csv_number_text(wd_csv *csv, size_t column, const char *what, bool is_whole_as_a_rule, bool takes_unit);

/* Reads the row at the place, and moves the place past it. */
void csv_read_row(const wd_csv *csv, struct csv_place *place, struct row *row);
