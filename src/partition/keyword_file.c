#include "partition/keyword_file.h"

bool keyword_file_next(wd_reader *input, struct words *words) {
    char *line = wd_reader_statement(input);
    if (!line) {
        input->line = 0;
        return false;
    }
    words->count = wd_reader_split(input, line, ' ', words->items, MOST_WORDS);
    return true;
}

void keyword_file_expect(const wd_reader *input, const struct words *words, size_t count, const char *form) {
    if (words->count != count)
        wd_reader_refuse(input, "expected the %zu words \"%s\" with blanks between, and found %zu", count, form,
                         words->count);
}

uint64_t keyword_file_setting(wd_reader *input, const char *keyword) {
    struct words words;
    if (!keyword_file_next(input, &words) || !words_start_with(&words, keyword) || words.count != 2)
        wd_reader_refuse(input, "expected the line \"%s NUMBER\"", keyword);
    return (uint64_t)wd_reader_integer(input, words.items[1], keyword, 0, INT64_MAX);
}

void keyword_file_begin(wd_reader *input, const char *kind, int version) {
    struct words words;
    if (!keyword_file_next(input, &words) || !words_start_with(&words, "warpdevs") || words.count != 3)
        wd_reader_refuse(input, "a %s file starts with the line \"warpdevs %s %d\"", kind, kind, version);
    if (strcasecmp(words.items[1], kind) != 0)
        wd_reader_refuse(input, "it is a %.40s file, not a %s file", words.items[1], kind);
    if (wd_reader_integer(input, words.items[2], "version", 0, INT64_MAX) != version)
        wd_reader_refuse(input, "it has format version %.40s, and this program reads version %d", words.items[2],
                         version);
}
