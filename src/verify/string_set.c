#include "verify/string_set.h"

static bool is_crowded(const struct string_set *set, size_t more) {
    return 5 * (set->ends.count + more) > 4 * set->capacity;
}

static size_t grown_capacity(const struct string_set *set) {
    return MAX(2 * set->capacity, 16);
}

/* Homes rise with the hash, so this reads and writes both tables in order. */
static void grow(struct string_set *set) {
    const struct string_set old = *set;
    set->capacity = grown_capacity(set);
    set->slots = memset(allocate_hot(set->capacity * sizeof *set->slots), 0, set->capacity * sizeof *set->slots);
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.slots[i].ordinal == 0)
            continue;
        size_t position = string_set_home(set, old.slots[i].hash);
        while (set->slots[position].ordinal != 0)
            position = (position + 1) & (set->capacity - 1);
        set->slots[position] = old.slots[i];
    }
    free(old.slots);
}

uint32_t string_set_find(struct string_set *set, struct string string, uint32_t hash, bool may_add) {
    if (!set->slots || (may_add && is_crowded(set, 1)))
        grow(set);
    size_t position = string_set_home(set, hash);
    for (; set->slots[position].ordinal != 0; position = (position + 1) & (set->capacity - 1)) {
        const struct string_slot slot = set->slots[position];
        if (slot.hash == hash && string_equal(string_set_at(set, slot.ordinal - 1), string))
            return slot.ordinal - 1;
    }
    if (!may_add)
        return NO_STRING;
    copy_short(bytes_extend(&set->contents, string.size), string.data, string.size);
    VECTOR_PUSH(set->ends) = set->contents.count;
    set->slots[position] = (struct string_slot){hash, (uint32_t)set->ends.count};
    return (uint32_t)set->ends.count - 1;
}

size_t string_set_bytes(const struct string_set *set, size_t more) {
    const size_t slots = set->capacity + (is_crowded(set, more) ? grown_capacity(set) : 0);
    return set->contents.count + (set->ends.count + more) * sizeof *set->ends.items + slots * sizeof *set->slots;
}

void string_set_freeze(struct string_set *set) {
    free(set->slots);
    set->slots = NULL;
    set->capacity = 0;
}

void string_set_free(struct string_set *set) {
    bytes_free(&set->contents);
    free(set->ends.items);
    free(set->slots);
    *set = (struct string_set){0};
}
