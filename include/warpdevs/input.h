/* Reads a model's input files: lines, words and CSV tables. See docs/input-files.md.
 * Call these inside a wd_load loader. All memory is wd_scratch, so there is nothing to close, and a mistake in a file
 * ends the build with the file's name and the line. */
#ifndef WARPDEVS_INPUT_H
#define WARPDEVS_INPUT_H

#include <warpdevs.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* Both as stored and once decompressed. */
#define WD_MAX_INPUT_SIZE ((size_t)1 << 30)

/* ---- Text ---- */

/* With only `builder` and `path` set, it serves to convert and refuse text that came from elsewhere. */
typedef struct {
    wd_builder *builder;
    const char *path; /* starts every refusal */
    char *text;       /* the whole file, with LF line ends, no byte-order mark, and a NUL only at text[size] */
    size_t size;
    size_t line; /* where the last line, word or row began; 0 before the first */

    char *unread;    /* reading lines and words cuts up the text before this */
    char *line_rest; /* the words of the last line that wd_reader_word has not given yet */

    /* While you are unsure of the file's format, set this to a sentence on the formats that you read. Refusals then
     * end with it, and with the name of `other_format`. */
    const char *formats;
    const char *other_format; /* a well-known format that the text starts like, such as "JSON"; or NULL */
} wd_reader;

/* A file or a pipe: plain, gzip, bzip2, xz or zstd, or a zip or tar archive of one file. */
wd_reader wd_reader_open(wd_builder *builder, const char *path);
/* The same for text that is already in memory, which is copied. */
wd_reader wd_reader_from_bytes(wd_builder *builder, const char *name, const void *data, size_t size);
/* Where wd_reader_open looks, for a file that another library opens: a model file's paths are relative to that file. */
const char *wd_reader_path(wd_builder *builder, const char *path);

/* The next line that is not blank, without the blanks around it. NULL at the end. */
char *wd_reader_line(wd_reader *input);
/* The same, without its comment. That runs from a # to the line's end, but a spreadsheet's #N/A or #REF! is none. */
char *wd_reader_statement(wd_reader *input);
/* The next run of non-blanks outside comments, on whichever line it is. NULL at the end. */
char *wd_reader_word(wd_reader *input);
/* Cuts a line into fields, trimmed and with CSV's quotes removed. A separator of ' ' means any run of blanks, and
 * no quotes. Stores the first `capacity` fields, and returns how many the line has. */
size_t wd_reader_split(const wd_reader *input, char *line, char separator, char **fields, size_t capacity);

/* These refuse anything else, naming the field as `what`. The bounds are inclusive. */
int64_t wd_reader_integer(const wd_reader *input, const char *field, const char *what, int64_t min, int64_t max);
/* The unit may be NULL: see wd_parse_quantity. */
double wd_reader_quantity(const wd_reader *input, const char *field, const char *unit, const char *what);
wd_time wd_reader_time(const wd_reader *input, const char *field, const char *what);

/* Refuses with "PATH:LINE: message", or "PATH: message" when `line` is 0. */
__attribute__((noreturn)) void wd_reader_refuse(const wd_reader *input, const char *format, ...) WD_PRINTF(2, 3);

/* Makes room for item number `count` in a wd_scratch list that starts as NULL and grows one item at a time. */
void *wd_reader_grow(const wd_reader *input, void *items, size_t count, size_t size);
/* For a loader to return: a malloc'd copy of `data`, whose size it stores in `size`. */
void *wd_loader_result(wd_builder *builder, const void *data, size_t data_size, size_t *size);

/* ---- Tables: CSV as programs and spreadsheets save it ---- */

typedef struct wd_csv wd_csv;

/* Finds the header that names these columns, in any order and letter case. A column is then known by its position in
 * `columns`. A name that ends in ? may be absent. If a single column is asked for and no line names it, the file may be
 * one number on each line, perhaps under any heading. */
wd_csv *wd_csv_open(wd_reader *input, const char *const *columns);
/* For a table of numbers with no fixed header. A column is known by its position in the row, and any titles and
 * headings are rows like the others. */
wd_csv *wd_csv_open_plain(wd_reader *input);
/* Moves to the next row that is neither empty nor a comment. False at the end. */
bool wd_csv_next(wd_csv *csv);
/* How many cells the row has, without the empty ones at its end. */
size_t wd_csv_width(const wd_csv *csv);

/* Empty if the cell is empty or absent. It lasts until the next row. */
const char *wd_csv_text(const wd_csv *csv, size_t column);
/* These refuse an empty cell. They read decimal commas and grouped digits, and refuse a number that could be either. */
int64_t wd_csv_integer(wd_csv *csv, size_t column, const char *what, int64_t min, int64_t max);
double wd_csv_quantity(wd_csv *csv, size_t column, const char *unit, const char *what);
/* A quantity that is whole as a rule, such as a size in bytes, so that 1.500 may well mean 1500. */
double wd_csv_amount(wd_csv *csv, size_t column, const char *unit, const char *what);
wd_time wd_csv_time(wd_csv *csv, size_t column, const char *what);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
