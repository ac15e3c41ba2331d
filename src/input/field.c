#include "input/field.h"

static const char *skip_padding(const char *text, char separator) {
    while (input_is_blank(*text) && (*text != separator || separator == ' '))
        text++;
    return text;
}

static bool ends_line(char character) {
    return character == '\n' || character == '\0';
}

static bool ends_field(char character, char separator) {
    return character == separator || ends_line(character) || (separator == ' ' && input_is_blank(character));
}

static const char *scan_quoted(struct field *field, char separator) {
    const char *quote = strchrnul(++field->start, '"');
    while (quote[0] == '"' && quote[1] == '"')
        quote = strchrnul(quote + 2, '"');
    field->length = (size_t)(quote - field->start);
    if (*quote == '\0') {
        field->fault = FIELD_NOT_CLOSED;
        return quote;
    }
    const char *end = separator == ' ' ? quote + 1 : skip_padding(quote + 1, separator);
    if (!ends_field(*end, separator))
        field->fault = FIELD_GOES_ON;
    return end;
}

static const char *scan_bare(struct field *field, char separator) {
    const char *end = field->start;
    while (!ends_field(*end, separator))
        end++;
    field->length = (size_t)(end - field->start);
    while (field->length > 0 && input_is_blank(field->start[field->length - 1]))
        field->length--;
    return end;
}

struct field field_scan(const char *text, char separator) {
    struct field field = {skip_padding(text, separator)};
    field.is_quoted = *field.start == '"';
    field.end = field.is_quoted ? scan_quoted(&field, separator) : scan_bare(&field, separator);
    if (separator == ' ' && input_is_blank(*field.end)) {
        const char *next = skip_padding(field.end, separator);
        field.end = ends_line(*next) ? next : next - 1;
    }
    return field;
}

void field_copy(const struct field *field, char *to) {
    for (const char *from = field->start; from < field->start + field->length; from++) {
        if (field->is_quoted && *from == '"')
            from++;
        *to++ = *from;
    }
    *to = '\0';
}

void field_refuse(const wd_reader *input, const struct field *field) {
    if (field->fault == FIELD_NOT_CLOSED)
        wd_reader_refuse(input, "a quote is not closed");
    const size_t on_first_line = MIN(field->length, strcspn(field->start, "\n"));
    wd_reader_refuse(input, "text follows the closing quote of \"%.*s\"%s", (int)MIN(on_first_line, 40), field->start,
                     on_first_line < field->length ? " on a later line; is a quote missing here?" : "");
}
