/* What partition and profile files share: lines of words under the line "warpdevs KIND VERSION". */
#pragma once

#include "input/input.h"

#include <strings.h>

enum { MOST_WORDS = 5 };

struct words {
    char *items[MOST_WORDS];
    size_t count; /* may exceed MOST_WORDS */
};

void keyword_file_begin(wd_reader *input, const char *kind, int version);
/* Reads the next line that has words. False at the end, after which refusals name no line. */
bool keyword_file_next(wd_reader *input, struct words *words);
/* Requires this many words. `form` shows them to the user. */
void keyword_file_expect(const wd_reader *input, const struct words *words, size_t count, const char *form);
/* Requires the next line to be the keyword and a number. */
uint64_t keyword_file_setting(wd_reader *input, const char *keyword);

static inline bool words_start_with(const struct words *words, const char *keyword) {
    return strcasecmp(words->items[0], keyword) == 0;
}
