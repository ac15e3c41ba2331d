/* An allocator with free lists by size, which knows how much is in use and frees everything at once. */
#pragma once

#include "base/memory.h"

enum { POOL_GRAIN = 16, POOL_CLASSES = 65 };

/* Under AddressSanitizer every block comes from malloc, so that its bounds are checked. */
#ifdef WD_SANITIZE
enum { POOL_LARGEST = 0 };
#else
enum { POOL_LARGEST = POOL_GRAIN * (POOL_CLASSES - 1) };
#endif

struct pool_link {
    struct pool_link *next, *previous;
};

/* Zero is an empty pool. It must not move once used. */
struct pool {
    size_t used;
    void *free_lists[POOL_CLASSES];
    char *slab;
    size_t slab_left;
    VECTOR(void *) slabs;
    struct pool_link *large;
};

__attribute__((returns_nonnull)) void *pool_take_fresh(struct pool *pool, size_t size);
void pool_give_large(struct pool *pool, void *block);
void pool_free(struct pool *pool);

static inline size_t pool_class(size_t size) {
    return (size + POOL_GRAIN - 1) / POOL_GRAIN;
}

ALWAYS_INLINE bool pool_has_spare(const struct pool *pool, size_t size) {
    return size <= POOL_LARGEST && pool->free_lists[pool_class(size)];
}

/* The size must be positive. */
ALWAYS_INLINE void *pool_take(struct pool *pool, size_t size) {
    pool->used += size;
    if (UNLIKELY(!pool_has_spare(pool, size)))
        return pool_take_fresh(pool, size);
    void *block = pool->free_lists[pool_class(size)];
    memcpy(&pool->free_lists[pool_class(size)], block, sizeof(void *));
    return block;
}

ALWAYS_INLINE void pool_give(struct pool *pool, void *block, size_t size) {
    pool->used -= size;
    if (UNLIKELY(size > POOL_LARGEST)) {
        pool_give_large(pool, block);
        return;
    }
    memcpy(block, &pool->free_lists[pool_class(size)], sizeof(void *));
    pool->free_lists[pool_class(size)] = block;
}

static inline void *pool_take_zeroed(struct pool *pool, size_t size) {
    return memset(pool_take(pool, MAX(size, 1)), 0, size);
}
