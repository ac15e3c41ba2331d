#include "network/loading.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

wd_time require_finite(const wd_reader *input, wd_time time, const char *what) {
    if (time == WD_NEVER)
        wd_reader_refuse(input, "%s: it must be finite", what);
    return time;
}

double read_rate(const wd_reader *input, const char *word, const char *what) {
    return wd_reader_quantity(input, word, strstr(word, "b/s") ? "b/s" : "bps", what);
}

wd_time read_time_in(const wd_reader *input, const char *number, const char *unit, const char *what) {
    wd_reader_quantity(input, number, NULL, what);
    char text[64];
    if (snprintf(text, sizeof text, "%s%s", number, unit) >= (int)sizeof text)
        wd_reader_refuse(input, "%s: the number has too many digits", what);
    return wd_reader_time(input, text, what);
}

int find_word(const char *const *names, const char *word) {
    for (int i = 0; names[i]; i++)
        if (tolower((unsigned char)*names[i]) == tolower((unsigned char)*word) && strcasecmp(names[i], word) == 0)
            return i;
    return -1;
}

bool means_missing(const char *text, size_t length) {
    static const char *const words[] = {"nan", "-nan", "+nan", "NA", "N/A", "<NA>", "None", "null"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (strlen(words[i]) == length && strncasecmp(words[i], text, length) == 0)
            return true;
    return false;
}

size_t read_sizes(const char *text, uint32_t *sizes, size_t capacity) {
    size_t count = 0;
    for (; *text != '\0'; count++) {
        if (count == capacity || !strchr(":x,", *text) || !isdigit((unsigned char)text[1]))
            return 0;
        char *rest = NULL;
        const unsigned long long size = strtoull(text + 1, &rest, 10);
        if (size == 0)
            return 0;
        sizes[count] = size < UINT32_MAX ? (uint32_t)size : UINT32_MAX;
        text = rest;
    }
    return count;
}

const char *after_name(const char *text, const char *name) {
    const size_t length = strlen(name);
    return strncmp(text, name, length) == 0 && (text[length] == '\0' || text[length] == ':') ? text + length : NULL;
}
