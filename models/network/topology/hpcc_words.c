#include "network/topology/hpcc_words.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

struct line_shape shape_of_line(const char *text) {
    struct line_shape shape = {.next = text ? text : ""};
    while (shape.words == 0 && *shape.next != '\0') {
        shape.start = shape.next;
        const char *word = shape.next + strspn(shape.next, " \t");
        for (size_t length = 0; (length = strcspn(word, " \t\n#")) > 0; word += length + strspn(word + length, " \t")) {
            shape.numbers += shape.numbers == shape.words && isdigit((unsigned char)*word);
            shape.integers += shape.integers == shape.words && strspn(word, "0123456789") == length;
            shape.words++;
        }
        shape.next = strchrnul(word, '\n');
        shape.next += *shape.next == '\n';
    }
    return shape;
}

bool starts_with_setting(const char *text, const char *const *keys) {
    const struct line_shape first = shape_of_line(text);
    if (first.words != 2)
        return false;
    const char *word = first.start + strspn(first.start, " \t");
    const size_t length = strcspn(word, " \t");
    const char *value = word + length + strspn(word + length, " \t");
    for (; *keys; keys++)
        if (strlen(*keys) == length && strncasecmp(word, *keys, length) == 0)
            return isdigit((unsigned char)*value);
    return false;
}

void read_record(wd_reader *input, char **words, size_t count, const char *layout) {
    const bool starts_line = !input->line_rest;
    size_t first_line = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t last_line = input->line;
        words[i] = wd_reader_word(input);
        if (!words[i]) {
            input->line = last_line;
            wd_reader_refuse(input, "the file ends before its declared count; \"%s\" is expected", layout);
        }
        if (i == 0)
            first_line = input->line;
    }
    /* This is how a word too few or too many shows. Reading on would blame another line. */
    const bool is_short = input->line != first_line && input->line_rest;
    const bool is_long = starts_line && count > 1 && shape_of_line(input->line_rest).numbers % count != 0;
    if (is_short || is_long) {
        input->line = first_line;
        wd_reader_refuse(input, "the line does not hold the %zu fields of \"%s\"", count, layout);
    }
}

void notice_surplus(wd_reader *input, int64_t declared, const char *what) {
    if (wd_reader_word(input))
        wd_notice(input->builder, "%s:%zu: the rest is ignored, as the file declares %lld %s", input->path, input->line,
                  (long long)declared, what);
}
