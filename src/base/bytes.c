#include "base/bytes.h"

#include <ctype.h>
#include <stdio.h>

void bytes_vprintf(bytes *buffer, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    VECTOR_RESERVE(*buffer, buffer->count + 64);
    const size_t room = buffer->capacity - buffer->count;
    const int length = vsnprintf(buffer->items + buffer->count, room, format, arguments);
    if (length > 0) {
        char *text = bytes_extend(buffer, (size_t)length);
        if ((size_t)length >= room)
            (void)vsnprintf(text, (size_t)length + 1, format, again);
    }
    va_end(again);
}

void bytes_printf(bytes *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    bytes_vprintf(buffer, format, arguments);
    va_end(arguments);
}

void bytes_append_size(bytes *buffer, double size) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    for (; size >= 1024 && unit + 1 < LENGTH(units); unit++)
        size /= 1024;
    bytes_printf(buffer, "%.*f %s", unit > 0, size, units[unit]);
}

void bytes_append_names(bytes *buffer, const char *const *names) {
    enum { MOST_SHOWN = 24 };
    if (!names || !names[0])
        bytes_append_text(buffer, "none");
    for (size_t i = 0; names && names[i] && i <= MOST_SHOWN; i++)
        bytes_printf(buffer, "%s%s", i > 0 ? ", " : "", i < MOST_SHOWN ? names[i] : "...");
}

static bool looks_like_formula(const char *text) {
    if (text[0] == '\0' || !strchr("=+-@\t\r", text[0]))
        return false;
    char *end = NULL;
    (void)strtod(text, &end);
    const bool is_number = (text[0] == '-' || text[0] == '+') && isdigit((unsigned char)text[1]) && *end == '\0';
    return !is_number;
}

void bytes_quote_unusual_csv(bytes *buffer, size_t start) {
    const char *text = bytes_text(buffer) + start;
    const size_t length = buffer->count - start;
    const bool formula = looks_like_formula(text);
    const bool quoted = strcspn(text, ",\"\r\n") < length;
    if (!formula && !quoted)
        return;
    char *field = memcpy(allocate(length), text, length);
    buffer->count = start;
    bytes_append_text(buffer, quoted ? "\"" : "");
    bytes_append_text(buffer, formula ? "'" : "");
    for (size_t i = 0; i < length; i++) {
        if (field[i] == '"')
            bytes_append_char(buffer, '"');
        bytes_append_char(buffer, field[i]);
    }
    bytes_append_text(buffer, quoted ? "\"" : "");
    free(field);
}

void bytes_free(bytes *buffer) {
    free(buffer->items);
    *buffer = (bytes){0};
}
