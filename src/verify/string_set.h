/* Numbers strings of bytes in the order in which they are first seen. Zero is an empty set. */
#pragma once

#include "base/bytes.h"
#include "base/hash.h"

#define NO_STRING UINT32_MAX

struct string {
    const char *data; /* not aligned; it lasts until the set next grows */
    size_t size;
};

struct string_slot {
    uint32_t hash;
    uint32_t ordinal; /* the number plus one; 0 in a vacant slot */
};

struct string_set {
    bytes contents;
    VECTOR(size_t) ends;
    struct string_slot *slots;
    size_t capacity;
};

static inline struct string string_of(const bytes *buffer) {
    return (struct string){buffer->items, buffer->count};
}

static inline bool string_equal(struct string a, struct string b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline uint32_t string_hash(struct string string) {
    return (uint32_t)hash_bytes(string.data, string.size);
}

static inline struct string string_set_at(const struct string_set *set, uint32_t number) {
    const size_t start = number > 0 ? set->ends.items[number - 1] : 0;
    return (struct string){set->contents.items + start, set->ends.items[number] - start};
}

static inline size_t string_set_home(const struct string_set *set, uint32_t hash) {
    return (size_t)((uint128)hash * set->capacity >> 32);
}

static inline void string_set_prefetch(const struct string_set *set, uint32_t hash) {
    if (set->slots)
        __builtin_prefetch(&set->slots[string_set_home(set, hash)]);
}

/* The string's number. A new one is added only if `may_add`, and is otherwise NO_STRING. */
uint32_t string_set_find(struct string_set *set, struct string string, uint32_t hash, bool may_add);

static inline uint32_t string_set_add(struct string_set *set, struct string string) {
    return string_set_find(set, string, string_hash(string), true);
}

/* The most that it takes while `more` strings are added, leaving out their contents. */
size_t string_set_bytes(const struct string_set *set, size_t more);
/* Frees what only finding needs. */
void string_set_freeze(struct string_set *set);
void string_set_free(struct string_set *set);
