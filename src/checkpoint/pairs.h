/* Pairs of a subject and its value, as texts that each end with a zero byte. A later release can add subjects to such
 * a list without a new checkpoint format. */
#pragma once

#include "base/bytes.h"

/* The subject is `subject` followed by `name`. */
static inline void pairs_add(bytes *pairs, const char *subject, const char *name, const char *value) {
    bytes_printf(pairs, "%s%s%c%s%c", subject, name, '\0', value, '\0');
}

static inline const char *pair_value(const char *pair) {
    return pair + strlen(pair) + 1;
}

/* A pair is known by its subject's text. */
#define FOR_EACH_PAIR(pair, pairs)                                                                                     \
    for (const char *(pair) = (pairs)->items; (pairs)->count > 0 && (pair) < (pairs)->items + (pairs)->count;          \
         (pair) = pair_value(pair_value(pair)))

/* What follows `subject` in the pair's subject, or NULL if it starts otherwise. */
static inline const char *pair_name(const char *pair, const char *subject) {
    return strncmp(pair, subject, strlen(subject)) == 0 ? pair + strlen(subject) : NULL;
}

/* NULL if there is no such subject. */
static inline const char *pairs_find(const bytes *pairs, const char *subject, const char *name) {
    FOR_EACH_PAIR(pair, pairs) {
        const char *rest = pair_name(pair, subject);
        if (rest && strcmp(rest, name) == 0)
            return pair_value(pair);
    }
    return NULL;
}
