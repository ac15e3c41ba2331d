/* What the containers share: checked access to a block's items, and its growth. */
#pragma once

#include "runtime/context.h"

enum { LEAST_ITEMS = 4, LEAST_BYTES_TO_SHRINK = 4096 };

/* A number that names no block comes from a copy of a container that was since cleared. */
ALWAYS_INLINE struct block items_block(wd_context *ctx, uint32_t number, size_t count) {
    const struct blocks *blocks = ctx->atomic->blocks;
    if (UNLIKELY(!blocks || number - 1 >= blocks->count || !blocks->slots[number - 1].data ||
                 count > blocks->slots[number - 1].capacity))
        wd_fail(ctx, "a container is not valid: it was copied, overwritten or made by another atomic");
    return blocks->slots[number - 1];
}

/* The block to add to, which is empty if the container has none yet. */
ALWAYS_INLINE struct block items_block_to_fill(wd_context *ctx, uint32_t number, size_t count, size_t item_size) {
    context_require_transition(ctx, "changing a container");
    if (number == 0 && count == 0)
        return (struct block){0};
    const struct block block = items_block(ctx, number, count);
    if (UNLIKELY(block.item_size != item_size))
        wd_fail(ctx, "a container is given an item of another size than those before");
    return block;
}

ALWAYS_INLINE void items_check_position(wd_context *ctx, const char *container, size_t position, size_t count) {
    if (UNLIKELY(position >= count))
        wd_fail(ctx, "position %zu is out of bounds in %s of %zu items", position, container, count);
}

ALWAYS_INLINE char *items_at(struct block block, size_t position) {
    return block.data + position * block.item_size;
}

/* Logs bytes that are about to change. */
ALWAYS_INLINE void *items_edit(wd_context *ctx, void *address, size_t size) {
    struct undo_log *undo = ctx->undo;
    if (LIKELY(!undo) || ctx->store.is_unlogged)
        return address;
    context_set_activity(ctx, ACTIVITY_BOOKKEEPING);
    if (LIKELY(size <= WD_MAX_MESSAGE_SIZE))
        blocks_save_from(undo, address, address, size);
    else
        blocks_save_long(undo, address, size);
    context_set_activity(ctx, ACTIVITY_MODEL);
    return address;
}

static inline size_t items_grown_capacity(struct block block, size_t item_size, size_t wanted) {
    return MAX(wanted, block.data ? 2 * (size_t)block.capacity : item_size > 256 ? 1 : LEAST_ITEMS);
}

static inline bool items_should_shrink(struct block block, size_t count) {
    return (size_t)block.capacity * block.item_size > LEAST_BYTES_TO_SHRINK && count < block.capacity / 8;
}

static inline void items_clear(wd_context *ctx, uint32_t *number) {
    context_require_transition(ctx, "changing a container");
    if (*number == 0)
        return;
    items_block(ctx, *number, 0);
    block_release(ctx, number);
}

/* The rest is for containers that keep their items at the start of the block. */
NEVER_INLINE struct block items_move(wd_context *ctx, uint32_t *number, struct block old, size_t count,
                                     size_t item_size, size_t capacity);

/* Leaves the new items logged but unset. */
ALWAYS_INLINE struct block items_add(wd_context *ctx, uint32_t *number, uint32_t *count, size_t added,
                                     size_t item_size) {
    struct block block = items_block_to_fill(ctx, *number, *count, item_size);
    const size_t wanted = *count + MIN(added, (size_t)UINT32_MAX + 1);
    if (UNLIKELY(wanted > block.capacity || !block.data))
        block = items_move(ctx, number, block, *count, item_size, items_grown_capacity(block, item_size, wanted));
    else
        items_edit(ctx, items_at(block, *count), added * item_size);
    *count = (uint32_t)wanted;
    return block;
}

ALWAYS_INLINE void items_truncate(wd_context *ctx, uint32_t *number, uint32_t *count, size_t kept) {
    context_require_transition(ctx, "changing a container");
    if (kept >= *count)
        return;
    const struct block block = items_block(ctx, *number, *count);
    *count = (uint32_t)kept;
    if (UNLIKELY(items_should_shrink(block, kept)))
        items_move(ctx, number, block, kept, block.item_size, MAX(2 * kept, 1));
}
