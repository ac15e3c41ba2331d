#include "network/loading.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

wd_time require_finite(const wd_reader *input, wd_time time, const char *what) {
    if (time == WD_NEVER)
        wd_reader_refuse(input, "%s: it must be finite", what);
    return time;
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
