/* A ring whose capacity is a power of two. */
#include "containers/items.h"

static char *ring_at(struct block ring, const wd_fifo *fifo, size_t position) {
    return items_at(ring, (fifo->head + position) & (ring.capacity - 1));
}

static struct block move_ring(wd_context *ctx, wd_fifo *fifo, struct block old, size_t item_size, size_t capacity) {
    const struct block ring = block_replace(ctx, &fifo->block, item_size, capacity);
    if (old.data) {
        const size_t before_wrap = MIN(fifo->count, old.capacity - (fifo->head & (old.capacity - 1)));
        memcpy(ring.data, ring_at(old, fifo, 0), before_wrap * item_size);
        memcpy(items_at(ring, before_wrap), old.data, (fifo->count - before_wrap) * item_size);
    }
    fifo->head = 0;
    return ring;
}

void wd_fifo_push(wd_context *ctx, wd_fifo *fifo, const void *item, size_t size) {
    context_note_field(ctx, FIELD_FIFO, fifo, size);
    struct block ring = items_block_to_fill(ctx, fifo->block, fifo->count, size);
    if (UNLIKELY(fifo->count == ring.capacity))
        ring = move_ring(ctx, fifo, ring, size, items_grown_capacity(ring, size, 1));
    copy_short(items_edit(ctx, ring_at(ring, fifo, fifo->count), size), item, size);
    fifo->count++;
}

void wd_fifo_pop(wd_context *ctx, wd_fifo *fifo) {
    context_require_transition(ctx, "changing a container");
    items_check_position(ctx, "a FIFO", 0, fifo->count);
    const struct block ring = items_block(ctx, fifo->block, fifo->count);
    fifo->count--;
    /* A queue that often runs empty then stays on one cache line. */
    fifo->head = fifo->count > 0 ? fifo->head + 1 : 0;
    if (UNLIKELY(items_should_shrink(ring, fifo->count)))
        move_ring(ctx, fifo, ring, ring.item_size, ring.capacity / 4);
}

const void *wd_fifo_at(wd_context *ctx, const wd_fifo *fifo, size_t position) {
    items_check_position(ctx, "a FIFO", position, fifo->count);
    return ring_at(items_block(ctx, fifo->block, fifo->count), fifo, position);
}

void *wd_fifo_edit(wd_context *ctx, wd_fifo *fifo, size_t position) {
    context_require_transition(ctx, "changing a container");
    items_check_position(ctx, "a FIFO", position, fifo->count);
    const struct block ring = items_block(ctx, fifo->block, fifo->count);
    return items_edit(ctx, ring_at(ring, fifo, position), ring.item_size);
}

void wd_fifo_clear(wd_context *ctx, wd_fifo *fifo) {
    items_clear(ctx, &fifo->block);
    *fifo = (wd_fifo){0};
}
