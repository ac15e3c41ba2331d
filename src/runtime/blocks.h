/* The memory behind containers. A state refers to a block by a number that is its atomic's own, so it is the same
 * at any rank count. Every change goes into the undo log. */
#pragma once

#include "base/pool.h"
#include "runtime/undo_log.h"
#include "warpdevs.h"

struct block {
    char *data;         /* NULL in a vacant slot */
    uint32_t capacity;  /* in items; in a vacant slot, the number of the next vacant one */
    uint32_t item_size; /* never 0 */
};

struct blocks {
    uint32_t count, first_vacant;
    size_t capacity;
    struct block slots[]; /* numbered from 1 */
};

/* A block that a transition let go of. It stays until that transition can no longer be undone. */
struct released_block {
    uint64_t position; /* in the undo log */
    char *data;
    size_t size;
};

struct block_store {
    struct pool pool;
    size_t budget;
    bool zeroes_blocks;    /* so that a checkpoint can tell the capacity that was never used, and leave it out */
    bool is_unlogged;      /* the running transition is saved in another way, so its changes need no undoing */
    uint64_t taken;        /* bytes, ever */
    size_t released_bytes; /* of the pool's, those that only wait to be freed */
    VECTOR(struct released_block) released;
    uint64_t released_origin;            /* how many have left that list */
    VECTOR(struct released_block) scrap; /* released by a final transition, and readable until it ends */
};

/* Gives the block new memory, and a number if it has none. The old memory stays readable. */
struct block block_replace(wd_context *ctx, uint32_t *number, size_t item_size, size_t capacity);
void block_release(wd_context *ctx, uint32_t *number);

static inline size_t block_bytes(struct block block) {
    return block.data ? (size_t)block.capacity * block.item_size : 0;
}

/* Follows the bytes that it restores. */
struct undo_bytes {
    void *address;
    uint32_t size;
    undo_kind kind;
};

void blocks_save_long(struct undo_log *log, char *address, size_t size);

ALWAYS_INLINE void blocks_save_from(struct undo_log *log, void *address, const void *old, size_t size) {
    char *entry = undo_log_extend(log, ROUND_UP(size, 8) + sizeof(struct undo_bytes));
    copy_short(entry, old, size);
    *(struct undo_bytes *)(entry + ROUND_UP(size, 8)) = (struct undo_bytes){address, (uint32_t)size, UNDO_BYTES};
}

/* Undoes the entry of ours that ends at the position, and returns its size. */
size_t blocks_undo(struct block_store *store, struct blocks *blocks, const struct undo_log *log, uint64_t end);
void block_store_free_scrap(struct block_store *store);

ALWAYS_INLINE void block_store_end_transition(struct block_store *store) {
    if (store->scrap.count > 0)
        block_store_free_scrap(store);
}

void block_store_reclaim(struct block_store *store, uint64_t floor);
/* Gives an atomic that has no blocks a table of `count` vacant slots. */
struct blocks *blocks_new(struct block_store *store, uint32_t count, uint32_t first_vacant);
/* Frees the blocks and their table, which may be NULL. */
void blocks_free(struct block_store *store, struct blocks *blocks);
/* Frees every block at once. The atomics must let go of their tables. */
void block_store_clear(struct block_store *store);
void block_store_free(struct block_store *store);
size_t blocks_bytes(const struct blocks *blocks);
