#include "base/pool.h"

/* Events touch a pool at random. Once it has more pages than the processor's first TLB holds, it takes huge ones. */
enum { FIRST_SLAB = 4 << 10, SMALL_SLABS = 5, HUGE_SLAB = 2 << 20 };

static void *take_large(struct pool *pool, size_t size) {
    struct pool_link *link = allocate(sizeof *link + size);
    *link = (struct pool_link){.next = pool->large};
    if (pool->large)
        pool->large->previous = link;
    pool->large = link;
    return link + 1;
}

void *pool_take_fresh(struct pool *pool, size_t size) {
    if (size > POOL_LARGEST)
        return take_large(pool, size);
    const size_t rounded = pool_class(size) * POOL_GRAIN;
    if (pool->slab_left < rounded) {
        pool->slab_left = pool->slabs.count < SMALL_SLABS ? (size_t)FIRST_SLAB << pool->slabs.count : HUGE_SLAB;
        pool->slab = allocate_hot(pool->slab_left);
        VECTOR_PUSH(pool->slabs) = pool->slab;
    }
    pool->slab += rounded;
    pool->slab_left -= rounded;
    return pool->slab - rounded;
}

void pool_give_large(struct pool *pool, void *block) {
    struct pool_link *link = (struct pool_link *)block - 1;
    *(link->previous ? &link->previous->next : &pool->large) = link->next;
    if (link->next)
        link->next->previous = link->previous;
    free(link);
}

void pool_free(struct pool *pool) {
    for (struct pool_link *link = pool->large, *next = NULL; link; link = next) {
        next = link->next;
        free(link);
    }
    for (size_t i = 0; i < pool->slabs.count; i++)
        free(pool->slabs.items[i]);
    free(pool->slabs.items);
    *pool = (struct pool){0};
}
