/* A growable run of bytes or text. */
#pragma once

#include "base/memory.h"

#include <stdarg.h>

typedef VECTOR(char) bytes;

static inline void *bytes_extend(bytes *buffer, size_t size) {
    VECTOR_RESERVE(*buffer, buffer->count + size + 1);
    buffer->count += size;
    return buffer->items + buffer->count - size;
}

/* For text whose length is not known beforehand: write up to `most` bytes here, and then call bytes_end_at. */
static inline char *bytes_room(bytes *buffer, size_t most) {
    VECTOR_RESERVE(*buffer, buffer->count + most + 1);
    return buffer->items + buffer->count;
}

static inline void bytes_end_at(bytes *buffer, const char *end) {
    buffer->count = (size_t)(end - buffer->items);
}

static inline void bytes_append(bytes *buffer, const void *data, size_t size) {
    copy_bytes(bytes_extend(buffer, size), data, size);
}

/* Takes no memory if there is nothing to add, so a message that stays empty need not be freed. */
static inline void bytes_append_all(bytes *buffer, const bytes *other) {
    if (other->count > 0)
        bytes_append(buffer, other->items, other->count);
}

static inline void bytes_append_text(bytes *buffer, const char *text) {
    bytes_append(buffer, text, strlen(text));
}

static inline void bytes_append_char(bytes *buffer, char character) {
    *(char *)bytes_extend(buffer, 1) = character;
}

/* The contents with a terminating zero. */
static inline const char *bytes_text(bytes *buffer) {
    *(char *)bytes_extend(buffer, 0) = '\0';
    return buffer->items;
}

void bytes_printf(bytes *buffer, const char *format, ...) PRINTF(2, 3);
void bytes_vprintf(bytes *buffer, const char *format, va_list arguments) PRINTF(2, 0);
void bytes_append_integer(bytes *buffer, int64_t value);
/* The shortest decimal that reads back as the same double. */
void bytes_append_real(bytes *buffer, double value);
/* As in "1.5 GiB". */
void bytes_append_size(bytes *buffer, double size);
/* A comma-separated sample of a NULL-terminated list, for messages. */
void bytes_append_names(bytes *buffer, const char *const *names);
void bytes_quote_unusual_csv(bytes *buffer, size_t start);
void bytes_free(bytes *buffer);

/* False for most text, and never for text that needs quotes or could be taken for a formula. */
ALWAYS_INLINE bool may_need_csv_quotes(const char *text, size_t length) {
    /* A bit for each character that matters. All but @ are below 64. */
    const uint64_t anywhere = 1ULL << '\0' | 1ULL << '\n' | 1ULL << '\r' | 1ULL << '"' | 1ULL << ',';
    const uint64_t first = anywhere | 1ULL << '\t' | 1ULL << '+' | 1ULL << '-' | 1ULL << '=';
    const unsigned char *characters = (const unsigned char *)text;
    if (length > 0 && (characters[0] == '@' || (characters[0] < 64 && (first >> characters[0] & 1))))
        return true;
    for (size_t i = 1; i < length; i++)
        if (UNLIKELY(characters[i] <= ',') && (anywhere >> characters[i] & 1))
            return true;
    return false;
}

/* Makes the text from `start` on one CSV field, which a spreadsheet will not take for a formula. */
ALWAYS_INLINE void bytes_quote_csv(bytes *buffer, size_t start) {
    if (start < buffer->count && UNLIKELY(may_need_csv_quotes(buffer->items + start, buffer->count - start)))
        bytes_quote_unusual_csv(buffer, start);
}
