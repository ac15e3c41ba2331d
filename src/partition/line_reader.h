/* Reads partition and profile files: lines of words, with comments from # on, under "warpdevs KIND VERSION". */
#pragma once

#include "base/bytes.h"

#include <stdio.h>

enum { MOST_WORDS = 5 };

/* Every function that returns false has set `failed` and the problem, but for line_reader_next at the end. */
struct line_reader {
    const char *path;
    FILE *stream;
    size_t line; /* 0 before the first line and after the last */
    bytes text;
    char *words[MOST_WORDS];
    size_t word_count; /* may exceed MOST_WORDS */
    bytes *problem;
    bool failed;
};

/* Reads the first line too. Close the reader whatever this returns. */
bool line_reader_open(struct line_reader *reader, const char *path, const char *kind, uint64_t version, bytes *problem);
void line_reader_close(struct line_reader *reader);

/* Moves to the next line that has words. False at the end, or after a failure. */
bool line_reader_next(struct line_reader *reader);
bool line_reader_starts(const struct line_reader *reader, const char *keyword);
/* Requires this many words. `form` shows them to the user. */
bool line_reader_expect(struct line_reader *reader, size_t words, const char *form);
/* Requires a whole number below `end`. */
bool line_reader_number(struct line_reader *reader, size_t word, const char *what, uint64_t end, uint64_t *value);
/* Requires the next line to be the keyword and a number. */
bool line_reader_setting(struct line_reader *reader, const char *keyword, uint64_t *value);
/* Returns false. Only the first refusal is kept. */
bool line_reader_refuse(struct line_reader *reader, const char *format, ...) PRINTF(2, 3);
