#include "partition/line_reader.h"

#include "time/ticks.h"

#include <errno.h>
#include <inttypes.h>

/* Room for a path through the deepest hierarchy. */
enum { LONGEST_LINE = 16 << 20 };

static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

bool line_reader_refuse(struct line_reader *reader, const char *format, ...) {
    if (reader->failed)
        return false;
    reader->failed = true;
    bytes_append_text(reader->problem, reader->path);
    if (reader->line > 0)
        bytes_printf(reader->problem, ":%zu", reader->line);
    bytes_append_text(reader->problem, ": ");
    va_list arguments;
    va_start(arguments, format);
    bytes_vprintf(reader->problem, format, arguments);
    va_end(arguments);
    return false;
}

static bool read_line(struct line_reader *reader) {
    int next = getc_unlocked(reader->stream);
    reader->text.count = 0;
    reader->line = next == EOF ? 0 : reader->line + 1;
    for (; next != EOF && next != '\n' && next != '\r'; next = getc_unlocked(reader->stream)) {
        if (next == '\0')
            return line_reader_refuse(reader, "the file is binary or UTF-16; save it as UTF-8 text");
        if (reader->text.count == LONGEST_LINE)
            return line_reader_refuse(reader, "the line is longer than the limit of 16 MiB");
        bytes_append_char(&reader->text, (char)next);
    }
    if (next == '\r' && (next = getc_unlocked(reader->stream)) != '\n')
        (void)ungetc(next, reader->stream);
    return ferror(reader->stream) ? line_reader_refuse(reader, "%s", strerror(errno)) : reader->line > 0;
}

static void split_words(struct line_reader *reader) {
    static const char blanks[] = " \t\f\v\x1a";
    const size_t mark = strlen(BYTE_ORDER_MARK);
    const bool is_marked = strncmp(bytes_text(&reader->text), BYTE_ORDER_MARK, mark) == 0;
    char *text = reader->text.items + (is_marked ? mark : 0);
    *strchrnul(text, '#') = '\0';
    char *rest = NULL;
    reader->word_count = 0;
    for (char *word = strtok_r(text, blanks, &rest); word; word = strtok_r(NULL, blanks, &rest))
        if (reader->word_count++ < MOST_WORDS)
            reader->words[reader->word_count - 1] = word;
}

bool line_reader_next(struct line_reader *reader) {
    while (!reader->failed && read_line(reader)) {
        split_words(reader);
        if (reader->word_count > 0)
            return true;
    }
    return false;
}

bool line_reader_starts(const struct line_reader *reader, const char *keyword) {
    return strcasecmp(reader->words[0], keyword) == 0;
}

bool line_reader_expect(struct line_reader *reader, size_t words, const char *form) {
    return reader->word_count == words ||
           line_reader_refuse(reader, "expected the %zu words \"%s\" with blanks between, and found %zu", words, form,
                              reader->word_count);
}

bool line_reader_number(struct line_reader *reader, size_t word, const char *what, uint64_t end, uint64_t *value) {
    int64_t number = 0;
    const char *text = reader->words[word];
    const char *mistake = integer_parse(text, &number);
    *value = (uint64_t)number;
    if (mistake)
        return line_reader_refuse(reader, "the %s \"%.40s\" %s", what, text, mistake);
    return (number >= 0 && *value < end) ||
           line_reader_refuse(reader, "the %s %.40s is not between 0 and %" PRId64, what, text, (int64_t)(end - 1));
}

bool line_reader_setting(struct line_reader *reader, const char *keyword, uint64_t *value) {
    if (!line_reader_next(reader) || !line_reader_starts(reader, keyword) || reader->word_count != 2)
        return line_reader_refuse(reader, "expected the line \"%s NUMBER\"", keyword);
    return line_reader_number(reader, 1, "number", (uint64_t)INT64_MAX + 1, value);
}

bool line_reader_open(struct line_reader *reader, const char *path, const char *kind, uint64_t version,
                      bytes *problem) {
    *reader = (struct line_reader){.path = path, .stream = fopen(path, "re"), .problem = problem};
    if (!reader->stream)
        return line_reader_refuse(reader, "%s", strerror(errno));
    if (!line_reader_next(reader) || !line_reader_starts(reader, "warpdevs") || reader->word_count != 3)
        return line_reader_refuse(reader, "a %s file starts with the line \"warpdevs %s %" PRIu64 "\"", kind, kind,
                                  version);
    if (strcasecmp(reader->words[1], kind) != 0)
        return line_reader_refuse(reader, "it is a %.40s file, not a %s file", reader->words[1], kind);
    uint64_t found = 0;
    return line_reader_number(reader, 2, "version", INT64_MAX, &found) &&
           (found == version ||
            line_reader_refuse(reader, "it has format version %" PRIu64 ", and this program reads version %" PRIu64,
                               found, version));
}

void line_reader_close(struct line_reader *reader) {
    if (reader->stream)
        (void)fclose(reader->stream);
    bytes_free(&reader->text);
}
