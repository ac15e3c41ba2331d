#include "runtime/blocks.h"

#include "runtime/context.h"

/* Speculation may ask for at most one of this many shares of the budget at a time. */
enum { SPECULATIVE_SHARES = 8 };

struct undo_block {
    struct block slot;
    uint64_t released; /* the old memory's position in the store's list */
    uint32_t number, count, first_vacant;
    undo_kind kind;
};

static size_t table_size(size_t capacity) {
    return sizeof(struct blocks) + capacity * sizeof(struct block);
}

struct blocks *blocks_new(struct block_store *store, uint32_t count, uint32_t first_vacant) {
    struct blocks *blocks = pool_take_zeroed(&store->pool, table_size(count));
    *blocks = (struct blocks){count, first_vacant, count};
    return blocks;
}

/* The table never shrinks, so growing it needs no undoing. */
static struct blocks *table_with_vacancy(wd_context *ctx) {
    struct blocks *old = ctx->atomic->blocks;
    if (old && (old->first_vacant != 0 || old->count < old->capacity))
        return old;
    const size_t capacity = old ? 2 * old->capacity : 1;
    struct blocks *grown = pool_take_zeroed(&ctx->store.pool, table_size(capacity));
    if (old) {
        memcpy(grown, old, table_size(old->capacity));
        pool_give(&ctx->store.pool, old, table_size(old->capacity));
    }
    grown->capacity = capacity;
    return ctx->atomic->blocks = grown;
}

/* Logs a slot that is about to change, and lets go of its memory. */
static void retire_slot(wd_context *ctx, uint32_t number) {
    struct block_store *store = &ctx->store;
    const struct blocks *blocks = ctx->atomic->blocks;
    const struct block slot = blocks->slots[number - 1];
    store->released_bytes += block_bytes(slot);
    if (ctx->undo && !store->is_unlogged) {
        const uint64_t released = store->released_origin + store->released.count;
        if (slot.data)
            VECTOR_PUSH(store->released) = (struct released_block){ctx->undo->end, slot.data, block_bytes(slot)};
        *(struct undo_block *)undo_log_extend(ctx->undo, sizeof(struct undo_block)) =
            (struct undo_block){slot, released, number, blocks->count, blocks->first_vacant, UNDO_BLOCK};
    } else if (slot.data) {
        VECTOR_PUSH(store->scrap) = (struct released_block){0, slot.data, block_bytes(slot)};
        ctx->has_aftermath = true;
    }
}

static NORETURN COLD void fail_for_memory(wd_context *ctx, size_t wanted) {
    bytes explanation = {0};
    ctx->explain_memory(ctx, wanted, &explanation);
    char text[1024] = {0};
    copy_bytes(text, explanation.items, MIN(explanation.count, sizeof text - 1));
    bytes_free(&explanation);
    wd_fail(ctx, "%s", text);
}

struct block block_replace(wd_context *ctx, uint32_t *number, size_t item_size, size_t capacity) {
    struct block_store *store = &ctx->store;
    if (item_size == 0 || item_size > WD_MAX_MESSAGE_SIZE || capacity > UINT32_MAX)
        wd_fail(ctx, "a container holds up to 2^31 items of 1 byte to 256 MiB each");
    const size_t size = capacity * item_size;
    const bool fits = store->pool.used - store->released_bytes + size <= store->budget;
    /* The size may come from an input that is yet to be cancelled, and the room may be held by an atomic that is yet to
     * hear that it can free it. */
    if (ctx->is_speculative && (!fits || size > store->budget / SPECULATIVE_SHARES))
        context_postpone(ctx);
    context_set_activity(ctx, ACTIVITY_BOOKKEEPING);
    if (!fits)
        fail_for_memory(ctx, size);
    struct blocks *blocks = *number ? ctx->atomic->blocks : table_with_vacancy(ctx);
    const uint32_t chosen = *number ? *number : blocks->first_vacant ? blocks->first_vacant : blocks->count + 1;
    struct block *slot = &blocks->slots[chosen - 1];
    retire_slot(ctx, chosen);
    if (chosen == blocks->first_vacant)
        blocks->first_vacant = slot->capacity;
    blocks->count = MAX(blocks->count, chosen);
    store->taken += size;
    *number = chosen;
    *slot = (struct block){pool_take(&store->pool, size), (uint32_t)capacity, (uint32_t)item_size};
    if (store->zeroes_blocks)
        memset(slot->data, 0, size);
    context_set_activity(ctx, ACTIVITY_MODEL);
    return *slot;
}

void block_release(wd_context *ctx, uint32_t *number) {
    struct blocks *blocks = ctx->atomic->blocks;
    context_set_activity(ctx, ACTIVITY_BOOKKEEPING);
    retire_slot(ctx, *number);
    blocks->slots[*number - 1] = (struct block){.capacity = blocks->first_vacant};
    blocks->first_vacant = *number;
    *number = 0;
    context_set_activity(ctx, ACTIVITY_MODEL);
}

void blocks_save_long(struct undo_log *log, char *address, size_t size) {
    for (size_t done = 0; done < size; done += WD_MAX_MESSAGE_SIZE)
        blocks_save_from(log, address + done, address + done, MIN(size - done, WD_MAX_MESSAGE_SIZE));
}

size_t blocks_undo(struct block_store *store, struct blocks *blocks, const struct undo_log *log, uint64_t end) {
    if (*(const undo_kind *)undo_log_at(log, end - sizeof(undo_kind)) == UNDO_BYTES) {
        const struct undo_bytes *entry = undo_log_at(log, end - sizeof *entry);
        const size_t size = ROUND_UP((size_t)entry->size, 8) + sizeof *entry;
        copy_short(entry->address, undo_log_at(log, end - size), entry->size);
        return size;
    }
    const struct undo_block *entry = undo_log_at(log, end - sizeof *entry);
    struct block *slot = &blocks->slots[entry->number - 1];
    if (slot->data)
        pool_give(&store->pool, slot->data, block_bytes(*slot));
    if (entry->slot.data)
        store->released.items[entry->released - store->released_origin].data = NULL;
    store->released_bytes -= block_bytes(entry->slot);
    *slot = entry->slot;
    blocks->count = entry->count;
    blocks->first_vacant = entry->first_vacant;
    return sizeof *entry;
}

static void free_released(struct block_store *store, const struct released_block *block) {
    if (block->data) {
        store->released_bytes -= block->size;
        pool_give(&store->pool, block->data, block->size);
    }
}

NEVER_INLINE void block_store_free_scrap(struct block_store *store) {
    while (store->scrap.count > 0)
        free_released(store, &store->scrap.items[--store->scrap.count]);
}

void block_store_reclaim(struct block_store *store, uint64_t floor) {
    size_t freed = 0;
    for (; freed < store->released.count && store->released.items[freed].position < floor; freed++)
        free_released(store, &store->released.items[freed]);
    store->released_origin += freed;
    VECTOR_DROP_FIRST(store->released, freed);
}

void blocks_free(struct block_store *store, struct blocks *blocks) {
    if (!blocks)
        return;
    for (uint32_t i = 0; i < blocks->count; i++)
        if (blocks->slots[i].data)
            pool_give(&store->pool, blocks->slots[i].data, block_bytes(blocks->slots[i]));
    pool_give(&store->pool, blocks, table_size(blocks->capacity));
}

void block_store_clear(struct block_store *store) {
    pool_free(&store->pool);
    store->released_bytes = store->released.count = store->scrap.count = 0;
}

void block_store_free(struct block_store *store) {
    pool_free(&store->pool);
    free(store->released.items);
    free(store->scrap.items);
}

size_t blocks_bytes(const struct blocks *blocks) {
    size_t total = 0;
    for (uint32_t i = 0; blocks && i < blocks->count; i++)
        total += block_bytes(blocks->slots[i]);
    return total;
}
