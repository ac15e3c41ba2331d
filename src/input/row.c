#include "input/row.h"

/* Returns the new size of the row's text. */
static size_t add_cell(wd_builder *builder, struct row *row, size_t used, const struct field *field) {
    if (row->count == row->starts_capacity) {
        row->starts_capacity = 2 * row->count + 16;
        row->starts = wd_scratch(builder, row->starts, row->starts_capacity, sizeof *row->starts);
    }
    if (used + field->length >= row->text_capacity) {
        row->text_capacity = 2 * (used + field->length + 1);
        row->text = wd_scratch(builder, row->text, row->text_capacity, 1);
    }
    row->starts[row->count++] = used;
    field_copy(field, row->text + used);
    if (field->length > 0)
        row->width = row->count;
    for (size_t i = 0; field->is_quoted && i < field->length; i++)
        row->lines += field->start[i] == '\n';
    return used + field->length + 1;
}

static void drop_remark(struct field *field) {
    const char *mark = field->is_quoted ? NULL : memchr(field->start, '#', field->length);
    if (!mark || !input_starts_comment(mark))
        return;
    field->end = strchrnul(mark, '\n');
    while (mark > field->start && input_is_blank(mark[-1]))
        mark--;
    field->length = (size_t)(mark - field->start);
}

void row_read(wd_builder *builder, struct row *row, const char *text, char separator, bool has_remarks) {
    row->count = row->width = 0;
    row->lines = 1;
    row->fault.fault = FIELD_SOUND;
    for (size_t used = 0; row->count <= MOST_COLUMNS;) {
        struct field field = field_scan(text, separator);
        if (field.fault) {
            row->fault = field;
            break;
        }
        if (has_remarks)
            drop_remark(&field);
        used = add_cell(builder, row, used, &field);
        text = field.end;
        if (*text == '\n' || *text == '\0')
            break;
        text++;
    }
    row->next = next_line(text);
}
