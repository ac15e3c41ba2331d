/* Reads a model's input file, inside a wd_load loader. All memory is wd_scratch, so there is nothing to close. */
#pragma once

#include <warpdevs.h>

/* After decompression. */
#define INPUT_MAX_SIZE ((size_t)1 << 30)

struct input {
    wd_builder *builder;
    const char *path;
    char *text; /* the whole file, with LF line ends, no byte-order mark, and a NUL only at text[size] */
    size_t size;
    size_t line; /* of the last line or word read; 0 before the first */

    char *unread;    /* input_line and input_word cut `text` up as they go */
    char *line_rest; /* the words of the line that input_word has not returned yet */
};

/* Plain, gzip, bzip2, xz or zstd, or a zip or tar archive of one file. */
struct input input_open(wd_builder *builder, const char *path);
/* The same for bytes that are already in memory, which are copied but not decompressed. */
struct input input_from_bytes(wd_builder *builder, const char *name, const void *bytes, size_t size);

/* The next line that is not blank, without the blanks around it. NULL at the end. */
char *input_line(struct input *input);
/* It starts with #, and not with a spreadsheet's error, such as #N/A or #REF!, in place of a value. */
bool input_is_comment(const char *line);
/* The next run of non-blanks, on whichever line it is. NULL at the end. */
char *input_word(struct input *input);
/* Cuts a line into fields, trimmed and with CSV quotes removed. A separator of ' ' means any run of blanks.
 * Stores the first `capacity`, and returns how many the line has. */
size_t input_split(const struct input *input, char *line, char separator, char **fields, size_t capacity);

/* These refuse anything else, naming the field as `what`. The bounds are inclusive. */
int64_t input_integer(const struct input *input, const char *field, const char *what, int64_t min, int64_t max);
/* The unit may be NULL: see wd_parse_quantity. */
double input_quantity(const struct input *input, const char *field, const char *unit, const char *what);
wd_time input_time(const struct input *input, const char *field, const char *what);

/* Refuses with "PATH:LINE: message", or "PATH: message" when `line` is 0. */
__attribute__((noreturn)) void input_refuse(const struct input *input, const char *format, ...) WD_PRINTF(2, 3);

/* Makes room for item number `count` in a wd_scratch list that starts as NULL and grows one item at a time. */
void *input_grow(const struct input *input, void *items, size_t count, size_t size);
