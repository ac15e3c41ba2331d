/* The rows of a table, without its comments, empty rows and repeated headers. */
#include "input/csv.h"

#include <ctype.h>
#include <strings.h>

void csv_read_row(const wd_csv *csv, struct csv_place *place, struct row *row) {
    row_read(csv->input->builder, row, place->text, csv->separator, !csv->positions);
    *place = (struct csv_place){row->next, place->line + row->lines};
}

static bool is_first_column_read(const wd_csv *csv) {
    for (size_t column = 0; column < csv->column_count; column++)
        if (csv->positions[column] == 0)
            return true;
    return false;
}

/* CSV has no comments, but people write them. So a line that starts with # may be prose, a row that someone switched
 * off, or a row whose first cell is a label such as #101. */
enum hash_line { PROSE, SKIPPED_ROW, LABELLED_ROW };

static enum hash_line classify(const wd_csv *csv, const char *hash) {
    const struct row *row = &csv->row;
    if (!csv->positions || csv->width == 1)
        return isdigit((unsigned char)hash[1]) ? SKIPPED_ROW : PROSE;
    if (row->fault.fault || row->count < csv->least_width || row->width > csv->width)
        return PROSE;
    bool has_digit = false;
    for (size_t position = 0; position < row->width; position++)
        has_digit |= strpbrk(row_cell(row, position), "0123456789") != NULL;
    const bool starts_with_label = !input_is_blank(hash[1]);
    if (starts_with_label && has_digit && !is_first_column_read(csv))
        return LABELLED_ROW;
    return starts_with_label || has_digit ? SKIPPED_ROW : PROSE;
}

/* Files that were joined together have one for each part. */
static bool repeats_header(const wd_csv *csv) {
    if (csv->row.width != csv->header.width)
        return false;
    for (size_t position = 0; position < csv->row.width; position++)
        if (strcmp(row_cell(&csv->row, position), row_cell(&csv->header, position)) != 0)
            return false;
    return true;
}

/* Its figures would pass for one more row. */
static bool is_total(const wd_csv *csv) {
    static const char *const labels[] = {"total", "totals", "grand total", "subtotal", "sum", "average", "mean"};
    if (!csv->positions || is_first_column_read(csv))
        return false;
    const char *label = row_cell(&csv->row, 0);
    const size_t length = strcspn(label, ":");
    for (size_t i = 0; i < LENGTH(labels); i++)
        if (strlen(labels[i]) == length && strncasecmp(label, labels[i], length) == 0)
            return true;
    return false;
}

static void check_row(const wd_csv *csv) {
    const struct row *row = &csv->row;
    if (row->fault.fault)
        field_refuse(csv->input, &row->fault);
    if (row->count > MOST_COLUMNS)
        wd_reader_refuse(csv->input, "the limit is %d columns", MOST_COLUMNS);
    if (row->width > csv->width && csv->header.width == 0)
        wd_reader_refuse(csv->input, "found %zu fields where 1 should be; write a decimal point, and name any columns",
                         row->width);
    if (row->width > csv->width)
        wd_reader_refuse(csv->input, "the row has %zu fields and the header %zu; is there a separator inside a field?",
                         row->width, csv->width);
    if (is_total(csv))
        wd_reader_refuse(csv->input,
                         "the row \"%.40s\" looks like a summary of the others; remove it, or give it another label",
                         row_cell(row, 0));
    /* A run of blanks cannot show which cell is empty. */
    if (csv->separator == ' ' && csv->positions && row->width > 0 && row->width < csv->width)
        wd_reader_refuse(csv->input, "the row has %zu fields and the header %zu", row->width, csv->width);
}

static void mention_skipped_rows(wd_csv *csv) {
    if (csv->skipped_rows > 0)
        wd_notice(csv->input->builder,
                  "%s:%zu: a row that starts with # is skipped as a comment (%zu in all); to have it read, put its "
                  "first cell in quotes",
                  csv->input->path, csv->first_skipped_line, csv->skipped_rows);
    csv->skipped_rows = 0;
}

bool wd_csv_next(wd_csv *csv) {
    while (*csv->next.text != '\0') {
        const struct csv_place start = csv->next;
        csv_read_row(csv, &csv->next, &csv->row);
        const char *first = csv->separator == '\t' ? start.text + strspn(start.text, " ") : after_blanks(start.text);
        if (input_starts_comment(first) && classify(csv, first) != LABELLED_ROW) {
            if (classify(csv, first) == SKIPPED_ROW && csv->skipped_rows++ == 0)
                csv->first_skipped_line = start.line;
            csv->next = (struct csv_place){next_line(start.text), start.line + 1};
            continue;
        }
        if (csv->row.width == 0 && !csv->row.fault.fault && csv->row.count <= MOST_COLUMNS)
            continue;
        csv->input->line = start.line;
        check_row(csv);
        if (!repeats_header(csv))
            return true;
    }
    csv->row.width = 0;
    mention_skipped_rows(csv);
    return false;
}

size_t wd_csv_width(const wd_csv *csv) {
    return csv->row.width;
}

const char *wd_csv_text(const wd_csv *csv, size_t column) {
    return row_cell(&csv->row, csv_position(csv, column));
}
