#include "containers/items.h"

struct block items_move(wd_context *ctx, uint32_t *number, struct block old, size_t count, size_t item_size,
                        size_t capacity) {
    const struct block block = block_replace(ctx, number, item_size, capacity);
    if (old.data)
        memcpy(block.data, old.data, count * item_size);
    return block;
}

void *wd_array_extend(wd_context *ctx, wd_array *array, size_t count, size_t size) {
    context_note_field(ctx, FIELD_ARRAY, array, size);
    const size_t first = array->count;
    return memset(items_at(items_add(ctx, &array->block, &array->count, count, size), first), 0, count * size);
}

void wd_array_push(wd_context *ctx, wd_array *array, const void *item, size_t size) {
    context_note_field(ctx, FIELD_ARRAY, array, size);
    const size_t position = array->count;
    copy_short(items_at(items_add(ctx, &array->block, &array->count, 1, size), position), item, size);
}

void wd_array_truncate(wd_context *ctx, wd_array *array, size_t count) {
    items_truncate(ctx, &array->block, &array->count, count);
}

static char *span_at(wd_context *ctx, const wd_array *array, size_t position, size_t count, bool editing) {
    if (count == 0 && position <= array->count)
        return NULL;
    items_check_position(ctx, "an array", position, array->count);
    items_check_position(ctx, "an array", position + MIN(count - 1, UINT32_MAX), array->count);
    const struct block block = items_block(ctx, array->block, array->count);
    return editing ? items_edit(ctx, items_at(block, position), count * block.item_size) : items_at(block, position);
}

const void *wd_array_span(wd_context *ctx, const wd_array *array, size_t position, size_t count) {
    return span_at(ctx, array, position, count, false);
}

void *wd_array_edit_span(wd_context *ctx, wd_array *array, size_t position, size_t count) {
    context_require_transition(ctx, "changing a container");
    return span_at(ctx, array, position, count, true);
}

const void *wd_array_at(wd_context *ctx, const wd_array *array, size_t position) {
    return wd_array_span(ctx, array, position, 1);
}

void *wd_array_edit(wd_context *ctx, wd_array *array, size_t position) {
    return wd_array_edit_span(ctx, array, position, 1);
}

void wd_array_clear(wd_context *ctx, wd_array *array) {
    items_clear(ctx, &array->block);
    array->count = 0;
}
