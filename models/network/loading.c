#include "network/loading.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

void *loader_result(wd_builder *builder, const void *data, size_t data_size, size_t *size) {
    void *copy = malloc(data_size + 1);
    if (!copy)
        wd_refuse(builder, "network: out of memory");
    *size = data_size;
    return data_size ? memcpy(copy, data, data_size) : copy;
}

void read_record(struct input *input, char **words, size_t count, const char *layout) {
    size_t first_line = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t last_line = input->line;
        words[i] = input_word(input);
        if (!words[i]) {
            input->line = last_line;
            input_refuse(input, "the file ends before its declared count; \"%s\" is expected", layout);
        }
        first_line = i == 0 ? input->line : first_line;
    }
    /* Line breaks are free, but this is how a word too few or too many shows. Reading on would blame another line. */
    if (input->line != first_line && input->line_rest) {
        input->line = first_line;
        input_refuse(input, "the line does not hold the %zu fields of \"%s\"", count, layout);
    }
}

void notice_surplus(struct input *input, int64_t declared, const char *what) {
    if (input_word(input))
        wd_notice(input->builder, "%s:%zu: the rest is ignored, as the file declares %lld %s", input->path, input->line,
                  (long long)declared, what);
}

wd_time read_finite_time(const struct input *input, const char *field, const char *what) {
    const wd_time time = input_time(input, field, what);
    if (time == WD_NEVER)
        input_refuse(input, "%s: it must be finite", what);
    return time;
}

/* How many groups of three digits follow the first, if the text is digits that `mark` groups so. */
static size_t digit_groups(const char *text, const char *mark) {
    static const char digits[] = "0123456789";
    const size_t lead = strspn(text, digits);
    const size_t length = strlen(mark);
    if (lead < 1 || lead > 3 || *text == '0')
        return 0;
    size_t groups = 0;
    for (text += lead; strncmp(text, mark, length) == 0 && strspn(text + length, digits) == 3; text += length + 3)
        groups++;
    return *text == '\0' ? groups : 0;
}

static void keep_digits(char *text) {
    char *to = text;
    for (; *text != '\0'; text++)
        if (isdigit((unsigned char)*text))
            *to++ = *text;
    *to = '\0';
}

void make_plain_number(const struct input *input, char *text, const char *what, char decimal_mark) {
    static const char *const marks[] = {",", ".",        "'",
                                        " ", "\xC2\xA0", "\xE2\x80\xAF"}; /* two spaces that do not break */
    for (size_t i = 0; i < sizeof marks / sizeof *marks; i++) {
        const size_t groups = *marks[i] == decimal_mark ? 0 : digit_groups(text, marks[i]);
        if (groups == 1 && strchr(",.", *marks[i]))
            input_refuse(input,
                         "%s: \"%s\" is ambiguous, as the mark may be decimal or group thousands; write it without",
                         what, text);
        if (groups > 0)
            keep_digits(text);
    }
    char *comma = strchr(text, ',');
    if (comma && comma == strrchr(text, ',') && !strchr(text, '.'))
        *comma = '.';
}

size_t read_sizes(const char *text, uint32_t *sizes, size_t capacity) {
    size_t count = 0;
    for (; *text != '\0'; count++) {
        if (count == capacity || !strchr(":x,", *text) || !isdigit((unsigned char)text[1]))
            return 0;
        char *rest = NULL;
        const unsigned long long size = strtoull(text + 1, &rest, 10);
        if (size == 0)
            return 0;
        sizes[count] = size < UINT32_MAX ? (uint32_t)size : UINT32_MAX;
        text = rest;
    }
    return count;
}

const char *after_name(const char *text, const char *name) {
    const size_t length = strlen(name);
    return strncmp(text, name, length) == 0 && (text[length] == '\0' || text[length] == ':') ? text + length : NULL;
}
