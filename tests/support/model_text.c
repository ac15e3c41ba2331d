#include "support/model_text.h"

#include <stdlib.h>
#include <string.h>

void model_text_write(const char *path, const char *text) {
    char *json = strdup(text);
    cr_assert(json);
    for (char *quote = strchr(json, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    file_write(path, json);
    free(json);
}

const char *text_replace(const char *text, const char *old, const char *replacement) {
    const char *found = strstr(text, old);
    cr_assert(found, "no %s in %s", old, text);
    return text_format("%.*s%s%s", (int)(found - text), text, replacement, found + strlen(old));
}
