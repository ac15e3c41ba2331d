/* A snapshot is the state's bytes, then for each container that holds anything a header and its items. */
#include "verify/snapshot.h"

/* Keeps a timer that runs out at the next firing apart from one that is off. */
#define TIMER_BIAS (UINT64_C(1) << 63)

struct container_header {
    uint32_t offset, item_size, kind, count;
};

static size_t state_extent(const struct atomic *atomic) {
    return atomic->behaviour->saved_size - sizeof atomic->progress;
}

static bool is_statistic(const struct atomic *atomic, size_t offset) {
    const wd_atomic *type = atomic->behaviour->type;
    return offset < type->state_size && offset >= type->state_size - type->statistics_size;
}

static bool is_timer(enum field_kind kind) {
    return kind == FIELD_TIMER || kind == FIELD_DEADLINE;
}

bool layout_note(struct layout *layout, const wd_context *ctx, enum field_kind kind, const void *field,
                 size_t item_size) {
    const size_t offset = (uintptr_t)field - (uintptr_t)ctx->atomic->state;
    if (offset >= state_extent(ctx->atomic))
        return false;
    if (is_timer(kind) && is_statistic(ctx->atomic, offset))
        return true;
    size_t position = 0;
    while (position < layout->fields.count && layout->fields.items[position].offset < offset)
        position++;
    if (position == layout->fields.count || layout->fields.items[position].offset != offset) {
        VECTOR_RESERVE(layout->fields, layout->fields.count + 1);
        struct field *gap = layout->fields.items + position;
        memmove(gap + 1, gap, (layout->fields.count++ - position) * sizeof *gap);
    }
    layout->fields.items[position] = (struct field){offset, item_size, kind};
    layout->has_timers |= is_timer(kind);
    return true;
}

/* A heap gives up its items as they are read. */
static void save_item(wd_context *ctx, const struct field *field, void *container, size_t position, bytes *snapshot) {
    if (field->kind == FIELD_HEAP) {
        const int64_t priority = wd_heap_top_priority(ctx, container);
        bytes_append(snapshot, &priority, sizeof priority);
        bytes_append(snapshot, wd_heap_top(ctx, container), field->item_size);
        wd_heap_pop(ctx, container);
    } else if (field->kind == FIELD_MAP) {
        const uint64_t key = wd_map_key_at(ctx, container, position);
        bytes_append(snapshot, &key, sizeof key);
        bytes_append(snapshot, wd_map_find(ctx, container, key), field->item_size);
    } else {
        const bool is_fifo = field->kind == FIELD_FIFO;
        bytes_append(snapshot, is_fifo ? wd_fifo_at(ctx, container, position) : wd_array_at(ctx, container, position),
                     field->item_size);
    }
}

/* Returns where the next item starts. */
static const char *restore_item(wd_context *ctx, const struct container_header *header, const char *item) {
    void *container = ctx->atomic->state + header->offset;
    uint64_t key = 0;
    if (header->kind == FIELD_HEAP || header->kind == FIELD_MAP) {
        memcpy(&key, item, sizeof key);
        item += sizeof key;
    }
    if (header->kind == FIELD_HEAP)
        wd_heap_push(ctx, container, (int64_t)key, item, header->item_size);
    else if (header->kind == FIELD_MAP)
        copy_bytes(wd_map_edit(ctx, container, key, header->item_size), item, header->item_size);
    else if (header->kind == FIELD_FIFO)
        wd_fifo_push(ctx, container, item, header->item_size);
    else
        wd_array_push(ctx, container, item, header->item_size);
    return item + header->item_size;
}

static void save_container(wd_context *ctx, const struct field *field, bytes *snapshot) {
    void *container = ctx->atomic->state + field->offset;
    /* Every container starts with its count. */
    const uint32_t count = is_statistic(ctx->atomic, field->offset) ? 0 : *(const uint32_t *)container;
    const struct container_header header = {(uint32_t)field->offset, (uint32_t)field->item_size, field->kind, count};
    if (count > 0)
        bytes_append(snapshot, &header, sizeof header);
    for (uint32_t position = 0; position < count; position++)
        save_item(ctx, field, container, position, snapshot);
    if (field->kind == FIELD_HEAP)
        wd_heap_clear(ctx, container);
    else if (field->kind == FIELD_MAP)
        wd_map_clear(ctx, container);
    else if (field->kind == FIELD_FIFO)
        wd_fifo_clear(ctx, container);
    else
        wd_array_clear(ctx, container);
}

/* False if there is no firing to count it from. */
static bool save_timer(struct atomic *atomic, const struct field *field) {
    void *timer = atomic->state + field->offset;
    const wd_time deadline = field->kind == FIELD_TIMER ? wd_timer_deadline(*(wd_timer *)timer) : *(wd_time *)timer;
    *(uint64_t *)timer = deadline == WD_NEVER ? 0 : (uint64_t)deadline - (uint64_t)atomic->progress.next + TIMER_BIAS;
    return deadline == WD_NEVER || atomic->progress.next != WD_NEVER;
}

static void restore_timer(wd_context *ctx, const struct field *field) {
    void *timer = ctx->atomic->state + field->offset;
    const uint64_t saved = *(uint64_t *)timer;
    const uint64_t deadline = saved - TIMER_BIAS + (uint64_t)ctx->atomic->progress.next;
    if (field->kind == FIELD_TIMER)
        *(wd_timer *)timer = (wd_timer){saved ? deadline + 1 : 0};
    else
        *(wd_time *)timer = saved ? (wd_time)deadline : WD_NEVER;
}

enum snapshot_result snapshot_take(wd_context *ctx, const struct layout *layout, bool clocked, bytes *snapshot) {
    struct atomic *atomic = ctx->atomic;
    const wd_atomic *type = atomic->behaviour->type;
    ctx->phase = PHASE_INIT;
    snapshot->count = 0;
    bytes_extend(snapshot, state_extent(atomic));
    for (size_t i = 0; i < layout->fields.count; i++) {
        const struct field *field = &layout->fields.items[i];
        if (!is_timer(field->kind))
            save_container(ctx, field, snapshot);
        else if (!clocked && !save_timer(atomic, field))
            return SNAPSHOT_NEEDS_CLOCK;
    }
    memset(atomic->state + type->state_size - type->statistics_size, 0, type->statistics_size);
    copy_short(snapshot->items, atomic->state, state_extent(atomic));
    return blocks_bytes(atomic->blocks) > 0 ? SNAPSHOT_STRAY_CONTAINER : SNAPSHOT_TAKEN;
}

void snapshot_clear(wd_context *ctx) {
    if (ctx->store.taken > 0) {
        block_store_free(&ctx->store);
        ctx->store = (struct block_store){.budget = ctx->store.budget};
    }
    ctx->atomic->blocks = NULL;
    memset(ctx->atomic->state, 0, state_extent(ctx->atomic));
}

void snapshot_restore(wd_context *ctx, const struct layout *layout, bool clocked, struct string snapshot) {
    ctx->phase = PHASE_INIT;
    copy_short(ctx->atomic->state, snapshot.data, state_extent(ctx->atomic));
    for (size_t i = 0; i < layout->fields.count && !clocked; i++)
        if (is_timer(layout->fields.items[i].kind))
            restore_timer(ctx, &layout->fields.items[i]);
    for (const char *at = snapshot.data + state_extent(ctx->atomic); at < snapshot.data + snapshot.size;) {
        struct container_header header;
        memcpy(&header, at, sizeof header);
        at += sizeof header;
        for (uint32_t i = 0; i < header.count; i++)
            at = restore_item(ctx, &header, at);
    }
}
