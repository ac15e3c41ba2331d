/* From clean text to lines, fields and numbers. */
#include "input/input.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MESSAGE_SIZE = 512, FIRST_CAPACITY = 16 };

struct place {
    char text[PATH_MAX + MESSAGE_SIZE];
};

static const char *describe(const struct input *input, const char *what, struct place *place) {
    if (input->line > 0)
        (void)snprintf(place->text, sizeof place->text, "%s:%zu: %s", input->path, input->line, what);
    else
        (void)snprintf(place->text, sizeof place->text, "%s: %s", input->path, what);
    return place->text;
}

void input_refuse(const struct input *input, const char *format, ...) {
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    struct place place;
    wd_refuse(input->builder, "%s", describe(input, message, &place));
}

static bool is_blank(char character) {
    return character == ' ' || character == '\t';
}

static char *skip_blanks(char *text, char separator) {
    while (is_blank(*text) && *text != separator)
        text++;
    return text;
}

/* Ends the text at `end`, less any blanks before it. Returns what follows `end`, or NULL if nothing does. */
static char *cut(const char *start, char *end) {
    char *rest = *end == '\0' ? NULL : end + 1;
    while (end > start && is_blank(end[-1]))
        end--;
    *end = '\0';
    return rest;
}

char *input_line(struct input *input) {
    input->line_rest = NULL;
    while (input->unread && *input->unread != '\0') {
        char *line = skip_blanks(input->unread, '\0');
        input->unread = cut(line, strchrnul(line, '\n'));
        input->line++;
        if (*line != '\0')
            return line;
    }
    return NULL;
}

bool input_is_comment(const char *line) {
    if (line[0] != '#')
        return false;
    const size_t name = strspn(line + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
    return strncmp(line, "#N/A", 4) != 0 && (name == 0 || (line[1 + name] != '!' && line[1 + name] != '?'));
}

static char *take_word(char **rest) {
    char *word = skip_blanks(*rest, '\0');
    *rest = cut(word, word + strcspn(word, " \t"));
    return word;
}

char *input_word(struct input *input) {
    char *rest = input->line_rest ? input->line_rest : input_line(input);
    char *word = rest ? take_word(&rest) : NULL;
    input->line_rest = rest;
    return word;
}

/* Moves the quoted text to where its opening quote was. Returns what follows the closing quote. */
static char *unquote(const struct input *input, char *field) {
    char *from = field + 1;
    for (; *from != '"' || from[1] == '"'; from++) {
        if (*from == '\0')
            input_refuse(input, "a quote is not closed");
        from += *from == '"';
        *field++ = *from;
    }
    *field = '\0';
    return from + 1;
}

static char *take_field(const struct input *input, char **rest, char separator) {
    char *field = skip_blanks(*rest, separator);
    char *end = *field == '"' ? skip_blanks(unquote(input, field), separator) : strchrnul(field, separator);
    if (*end != separator && *end != '\0')
        input_refuse(input, "text follows the closing quote of \"%.40s\"", field);
    *rest = cut(field, end);
    return field;
}

size_t input_split(const struct input *input, char *line, char separator, char **fields, size_t capacity) {
    size_t count = 0;
    while (line) {
        char *field = separator == ' ' ? take_word(&line) : take_field(input, &line, separator);
        if (count < capacity)
            fields[count] = field;
        count += separator != ' ' || *field != '\0';
    }
    return count;
}

int64_t input_integer(const struct input *input, const char *field, const char *what, int64_t min, int64_t max) {
    char *rest = NULL;
    errno = 0;
    const long long value = strtoll(field, &rest, 10);
    /* A data frame writes 7 as 7.0, but 7.000 may be seven thousand. */
    if (rest != field && *rest == '.' && strcmp(rest, ".000") != 0)
        rest += 1 + strspn(rest + 1, "0");
    if (rest == field || *rest != '\0')
        input_refuse(input, "%s: \"%.40s\" is not a whole number", what, field);
    if (errno == ERANGE || value < min || value > max)
        input_refuse(input, "%s: %.40s is not between %lld and %lld", what, field, (long long)min, (long long)max);
    return value;
}

double input_quantity(const struct input *input, const char *field, const char *unit, const char *what) {
    struct place place;
    return wd_parse_quantity(input->builder, field, unit, describe(input, what, &place));
}

wd_time input_time(const struct input *input, const char *field, const char *what) {
    struct place place;
    return wd_parse_time(input->builder, field, describe(input, what, &place));
}

void *input_grow(const struct input *input, void *items, size_t count, size_t size) {
    const bool is_full = count == 0 || (count >= FIRST_CAPACITY && (count & (count - 1)) == 0);
    return is_full ? wd_scratch(input->builder, items, count == 0 ? FIRST_CAPACITY : 2 * count, size) : items;
}
