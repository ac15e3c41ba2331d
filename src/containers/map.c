/* Keys and values lie densely in one block. A second block, probed linearly, holds their positions plus one. */
#include "base/hash.h"
#include "containers/items.h"

struct map_view {
    struct block entries;
    uint32_t *slots;
    size_t mask;
    uint32_t count;
};

static struct map_view view_of(wd_context *ctx, const wd_map *map) {
    const struct block slots = items_block(ctx, map->slots, 2 * (size_t)map->count);
    return (struct map_view){items_block(ctx, map->block, map->count), (uint32_t *)slots.data, slots.capacity - 1,
                             map->count};
}

static uint64_t *entry_at(const struct map_view *view, size_t position) {
    return (uint64_t *)items_at(view->entries, position);
}

static size_t home_of(const struct map_view *view, uint64_t key) {
    return (hash_step(key >> 32, key) * UINT64_C(0x9e3779b97f4a7c15) >> 32) & view->mask;
}

/* The key's slot, or the vacant one where it belongs. */
static uint32_t *probe(wd_context *ctx, const struct map_view *view, uint64_t key) {
    for (size_t i = home_of(view, key);; i = (i + 1) & view->mask) {
        if (view->slots[i] == 0)
            return &view->slots[i];
        items_check_position(ctx, "a copy of a map", view->slots[i] - 1, view->count);
        if (*entry_at(view, view->slots[i] - 1) == key)
            return &view->slots[i];
    }
}

static void set_slot(wd_context *ctx, uint32_t *slot, uint32_t value) {
    *(uint32_t *)items_edit(ctx, slot, sizeof *slot) = value;
}

static void rebuild_slots(wd_context *ctx, wd_map *map) {
    size_t capacity = 8;
    while (capacity < 3 * (size_t)map->count)
        capacity *= 2;
    memset(block_replace(ctx, &map->slots, sizeof(uint32_t), capacity).data, 0, capacity * sizeof(uint32_t));
    const struct map_view view = view_of(ctx, map);
    for (uint32_t position = 0; position < map->count; position++)
        *probe(ctx, &view, *entry_at(&view, position)) = position + 1;
}

const void *wd_map_find(wd_context *ctx, const wd_map *map, uint64_t key) {
    if (map->count == 0)
        return NULL;
    const struct map_view view = view_of(ctx, map);
    const uint32_t found = *probe(ctx, &view, key);
    return found ? entry_at(&view, found - 1) + 1 : NULL;
}

void *wd_map_edit(wd_context *ctx, wd_map *map, uint64_t key, size_t size) {
    context_note_field(ctx, FIELD_MAP, map, size);
    const size_t value_size = ROUND_UP(MIN(size, 2 * WD_MAX_MESSAGE_SIZE), 8);
    items_block_to_fill(ctx, map->block, map->count, sizeof key + value_size);
    uint32_t *vacancy = NULL;
    if (map->slots != 0) {
        const struct map_view view = view_of(ctx, map);
        uint32_t *slot = probe(ctx, &view, key);
        if (*slot != 0)
            return items_edit(ctx, entry_at(&view, *slot - 1) + 1, value_size);
        vacancy = 2 * (size_t)map->count < view.mask ? slot : NULL;
    }
    const struct block entries = items_add(ctx, &map->block, &map->count, 1, sizeof key + value_size);
    uint64_t *entry = (uint64_t *)items_at(entries, map->count - 1);
    *entry = key;
    if (vacancy)
        set_slot(ctx, vacancy, map->count);
    else
        rebuild_slots(ctx, map);
    return memset(entry + 1, 0, value_size);
}

static void vacate(wd_context *ctx, const struct map_view *view, size_t gap) {
    for (size_t i = (gap + 1) & view->mask; view->slots[i] != 0; i = (i + 1) & view->mask) {
        items_check_position(ctx, "a copy of a map", view->slots[i] - 1, view->count);
        const size_t home = home_of(view, *entry_at(view, view->slots[i] - 1));
        if (((i - home) & view->mask) >= ((i - gap) & view->mask)) {
            set_slot(ctx, &view->slots[gap], view->slots[i]);
            gap = i;
        }
    }
    set_slot(ctx, &view->slots[gap], 0);
}

bool wd_map_remove(wd_context *ctx, wd_map *map, uint64_t key) {
    context_require_transition(ctx, "changing a container");
    if (map->count == 0)
        return false;
    const struct map_view view = view_of(ctx, map);
    const uint32_t *slot = probe(ctx, &view, key);
    const uint32_t found = *slot;
    if (found == 0)
        return false;
    vacate(ctx, &view, (size_t)(slot - view.slots));
    if (found != map->count) {
        const uint64_t *last = entry_at(&view, map->count - 1);
        set_slot(ctx, probe(ctx, &view, *last), found);
        copy_short(items_edit(ctx, entry_at(&view, found - 1), view.entries.item_size), last, view.entries.item_size);
    }
    items_truncate(ctx, &map->block, &map->count, map->count - 1);
    if (items_should_shrink(items_block(ctx, map->slots, 0), 2 * (size_t)map->count))
        rebuild_slots(ctx, map);
    return true;
}

uint64_t wd_map_key_at(wd_context *ctx, const wd_map *map, size_t position) {
    items_check_position(ctx, "a map", position, map->count);
    return *(const uint64_t *)items_at(items_block(ctx, map->block, map->count), position);
}

void wd_map_clear(wd_context *ctx, wd_map *map) {
    items_clear(ctx, &map->block);
    items_clear(ctx, &map->slots);
    map->count = 0;
}
