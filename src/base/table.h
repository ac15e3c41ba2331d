/* A hash table from two words to a positive number. Zero is an empty table. */
#pragma once

#include "base/memory.h"

struct table_key {
    uint64_t high, low;
};

struct table_slot {
    struct table_key key;
    uint64_t value; /* 0 in a vacant slot */
};

struct table {
    struct table_slot *slots;
    size_t count, capacity;
};

/* 0 if the key is absent. */
uint64_t table_get(const struct table *table, struct table_key key);
void table_put(struct table *table, struct table_key key, uint64_t value);
bool table_remove(struct table *table, struct table_key key);
void table_filter(struct table *table, bool (*keep)(const void *argument, const struct table_slot *slot),
                  const void *argument);
void table_free(struct table *table);

static inline size_t table_bytes(const struct table *table) {
    return table->capacity * sizeof *table->slots;
}

/* A name within a scope, by a hash so wide that two names never share one. */
struct table_key table_name_key(uint64_t scope, const char *name, size_t length);
