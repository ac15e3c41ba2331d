#include "base/table.h"

#include "base/hash.h"

#include <xxhash.h>

static size_t home_of(const struct table *table, struct table_key key) {
    return hash_step(hash_step(0, key.high), key.low) & (table->capacity - 1);
}

static struct table_slot *probe(const struct table *table, struct table_key key) {
    for (size_t i = home_of(table, key);; i = (i + 1) & (table->capacity - 1)) {
        struct table_slot *slot = &table->slots[i];
        if (slot->value == 0 || (slot->key.high == key.high && slot->key.low == key.low))
            return slot;
    }
}

static void rehash(struct table *table) {
    const struct table old = *table;
    table->capacity = 16;
    while (table->capacity < 3 * old.count)
        table->capacity *= 2;
    table->slots = allocate_zeroed(table->capacity, sizeof *table->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].value != 0)
            *probe(table, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

uint64_t table_get(const struct table *table, struct table_key key) {
    return table->count > 0 ? probe(table, key)->value : 0;
}

void table_put(struct table *table, struct table_key key, uint64_t value) {
    if (2 * table->count >= table->capacity)
        rehash(table);
    struct table_slot *slot = probe(table, key);
    table->count += slot->value == 0;
    *slot = (struct table_slot){key, value};
}

bool table_remove(struct table *table, struct table_key key) {
    if (table_get(table, key) == 0)
        return false;
    const size_t mask = table->capacity - 1;
    size_t gap = (size_t)(probe(table, key) - table->slots);
    for (size_t i = (gap + 1) & mask; table->slots[i].value != 0; i = (i + 1) & mask) {
        if (((i - home_of(table, table->slots[i].key)) & mask) >= ((i - gap) & mask)) {
            table->slots[gap] = table->slots[i];
            gap = i;
        }
    }
    table->slots[gap].value = 0;
    table->count--;
    return true;
}

void table_filter(struct table *table, bool (*keep)(const void *argument, const struct table_slot *slot),
                  const void *argument) {
    for (size_t i = 0; i < table->capacity; i++) {
        if (table->slots[i].value != 0 && !keep(argument, &table->slots[i])) {
            table->slots[i].value = 0;
            table->count--;
        }
    }
    rehash(table);
}

void table_free(struct table *table) {
    free(table->slots);
    *table = (struct table){0};
}

struct table_key table_name_key(uint64_t scope, const char *name, size_t length) {
    const XXH128_hash_t hash = XXH3_128bits_withSeed(name, length, scope);
    return (struct table_key){hash.high64, hash.low64};
}
