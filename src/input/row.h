/* One row of a table, copied out of the text so that it can be tried with several separators. */
#pragma once

#include "input/field.h"

enum { MOST_COLUMNS = 16384 }; /* as in a spreadsheet */

/* Starts as zeros. Its memory is wd_scratch. */
struct row {
    size_t *starts; /* of each cell in `text` */
    size_t count;   /* of the cells as written; reading stops at one more than MOST_COLUMNS */
    size_t width;   /* without the empty cells at the end */
    char *text;
    size_t starts_capacity, text_capacity;
    const char *next;   /* where the next row starts */
    size_t lines;       /* that it spans */
    struct field fault; /* the field at which reading stopped, if its `fault` is set */
};

/* Never refuses. With `has_remarks`, a comment may follow the cells, as it may in a table that holds no text. */
void row_read(wd_builder *builder, struct row *row, const char *text, char separator, bool has_remarks);

static inline const char *row_cell(const struct row *row, size_t position) {
    return position < row->width ? row->text + row->starts[position] : "";
}

static inline const char *next_line(const char *text) {
    text = strchrnul(text, '\n');
    return *text == '\0' ? text : text + 1;
}

static inline const char *after_blanks(const char *text) {
    while (input_is_blank(*text))
        text++;
    return text;
}
