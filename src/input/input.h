/* What the library's own readers need beyond the public reader. */
#pragma once

#include "base/bytes.h"

#include <warpdevs/input.h>

/* As wd_reader_open, with a lower limit on the size. */
wd_reader input_open_at_most(wd_builder *builder, const char *given, size_t limit);

typedef void input_reader(wd_reader *input, void *argument);
/* Opens a file that is no part of a model's build, and calls the reader. False, with the `problem`, if that refuses. */
bool input_read_alone(const char *path, input_reader *reader, void *argument, bytes *problem);

/* Ctrl-Z ends the files of some old Windows programs. */
static inline bool input_is_blank(char character) {
    return character == ' ' || character == '\t' || character == '\f' || character == '\v' || character == '\x1a';
}

/* Whether a comment starts here: a #, but not of a spreadsheet's error, such as #N/A or #REF!, in place of a value. */
bool input_starts_comment(const char *text);
