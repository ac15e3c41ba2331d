/* HPCC's topology and flow files are streams of words that end at a declared count. Line breaks are free, but other
 * simulators write the same files with more or fewer columns, and only the lines show that. */
#pragma once

#include <warpdevs/input.h>

enum { MOST_RECORD_WORDS = 6 };

/* The words on a line, which is left as it is. */
struct line_shape {
    size_t words;    /* 0 at the end of the file */
    size_t numbers;  /* the words at its start that begin with a digit */
    size_t integers; /* the words at its start that are all digits */
    const char *start, *next;
};

/* Of the first line from `text` on that has words outside a comment. */
struct line_shape shape_of_line(const char *text);

/* Whether the first line with words is one of these keys, in any letter case, and a number. */
bool starts_with_setting(const char *text, const char *const *keys);

/* Reads the next `count` words, which `layout` names. */
void read_record(wd_reader *input, char **words, size_t count, const char *layout);
/* Tells the user if more follows the declared count. */
void notice_surplus(wd_reader *input, int64_t declared, const char *what);
