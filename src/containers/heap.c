/* A binary heap of keys, each followed by its item. */
#include "containers/items.h"

struct heap_key {
    int64_t priority;
    uint64_t arrival;
};

static const struct heap_key *key_at(struct block block, size_t position) {
    return (const struct heap_key *)items_at(block, position);
}

static bool key_before(const struct heap_key *a, const struct heap_key *b) {
    return a->priority != b->priority ? a->priority < b->priority : a->arrival < b->arrival;
}

ALWAYS_INLINE void move_entry(wd_context *ctx, struct block block, size_t to, size_t from) {
    copy_short(items_edit(ctx, items_at(block, to), block.item_size), items_at(block, from), block.item_size);
}

void wd_heap_push(wd_context *ctx, wd_heap *heap, int64_t priority, const void *item, size_t size) {
    context_note_field(ctx, FIELD_HEAP, heap, size);
    const size_t last = heap->count;
    const size_t entry_size = sizeof(struct heap_key) + ROUND_UP(MIN(size, 2 * WD_MAX_MESSAGE_SIZE), 8);
    const struct block block = items_add(ctx, &heap->block, &heap->count, 1, entry_size);
    const char *source = item;
    size_t hole = last;
    for (; hole > 0 && priority < key_at(block, (hole - 1) / 2)->priority; hole = (hole - 1) / 2) {
        move_entry(ctx, block, hole, (hole - 1) / 2);
        /* The item may be one of the heap's own. */
        if (UNLIKELY((uintptr_t)source - (uintptr_t)items_at(block, (hole - 1) / 2) < entry_size))
            source += (hole - (hole - 1) / 2) * entry_size;
    }
    struct heap_key *key = (struct heap_key *)items_at(block, hole);
    if (hole != last)
        items_edit(ctx, key, entry_size);
    key->priority = priority;
    key->arrival = heap->arrivals++;
    copy_short(key + 1, source, size);
}

ALWAYS_INLINE struct block filled_block(wd_context *ctx, const wd_heap *heap) {
    items_check_position(ctx, "a priority queue", 0, heap->count);
    return items_block(ctx, heap->block, heap->count);
}

void wd_heap_pop(wd_context *ctx, wd_heap *heap) {
    context_require_transition(ctx, "changing a container");
    const struct block block = filled_block(ctx, heap);
    const size_t last = heap->count - 1;
    size_t hole = 0;
    for (size_t child = 1; child < last; child = 2 * hole + 1) {
        child += child + 1 < last && key_before(key_at(block, child + 1), key_at(block, child));
        if (!key_before(key_at(block, child), key_at(block, last)))
            break;
        move_entry(ctx, block, hole, child);
        hole = child;
    }
    if (hole != last)
        move_entry(ctx, block, hole, last);
    items_truncate(ctx, &heap->block, &heap->count, last);
}

const void *wd_heap_top(wd_context *ctx, const wd_heap *heap) {
    return key_at(filled_block(ctx, heap), 0) + 1;
}

int64_t wd_heap_top_priority(wd_context *ctx, const wd_heap *heap) {
    return key_at(filled_block(ctx, heap), 0)->priority;
}

void wd_heap_clear(wd_context *ctx, wd_heap *heap) {
    items_clear(ctx, &heap->block);
    *heap = (wd_heap){0};
}
