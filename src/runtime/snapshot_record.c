#include "runtime/snapshot_record.h"

/* Followed by the state, and then by each block. */
struct atomic_record {
    struct snapshot_record record;
    wd_time last, next;
    uint64_t draws, sent, digest;
    uint32_t blocks, first_vacant;
};

/* Followed by a 64-bit count, and so many of the block's bytes. The rest are zeros. A vacant one has an `item_size` of
 * 0. */
struct block_record {
    uint32_t capacity, item_size;
};

static size_t state_bytes(const struct atomic *atomic) {
    return atomic->behaviour->saved_size - sizeof atomic->progress;
}

static void pad(bytes *records, size_t written) {
    if (written % 8 != 0)
        memset(bytes_extend(records, 8 - written % 8), 0, 8 - written % 8);
}

/* Without the zeros at its end, which in a store that zeroes its blocks include all that was never used. */
static uint64_t stored_bytes(struct block block) {
    size_t size = block_bytes(block);
    while (size >= 8 && memcmp(block.data + size - 8, &(uint64_t){0}, 8) == 0)
        size -= 8;
    return size;
}

uint64_t atomic_record_size(const struct atomic *atomic) {
    uint64_t size = sizeof(struct atomic_record) + state_bytes(atomic);
    for (uint32_t i = 0; atomic->blocks && i < atomic->blocks->count; i++)
        size += sizeof(struct block_record) + sizeof(uint64_t) + ROUND_UP(stored_bytes(atomic->blocks->slots[i]), 8);
    return size;
}

static void append_block(const struct blocks *blocks, uint32_t position, bytes *records) {
    const struct block block = blocks->slots[position];
    const struct block_record stored = {block.capacity, block.data ? block.item_size : 0};
    bytes_append(records, &stored, sizeof stored);
    const uint64_t size = stored_bytes(block);
    bytes_append(records, &size, sizeof size);
    bytes_append(records, block.data, size);
    pad(records, size);
}

void atomic_record_append(const struct atomic *atomic, bytes *records) {
    const struct blocks *blocks = atomic->blocks;
    const struct progress *progress = &atomic->progress;
    const struct atomic_record stored = {{0, atomic->place, SNAPSHOT_ATOMIC},
                                         progress->last,
                                         progress->next,
                                         progress->draws,
                                         progress->sent,
                                         progress->digest,
                                         blocks ? blocks->count : 0,
                                         blocks ? blocks->first_vacant : 0};
    const size_t start = records->count;
    bytes_append(records, &stored, sizeof stored);
    bytes_append(records, atomic->state, state_bytes(atomic));
    for (uint32_t i = 0; i < stored.blocks; i++)
        append_block(blocks, i, records);
    ((struct snapshot_record *)(records->items + start))->size = records->count - start;
}

/* The part of a record that has not been read yet. */
struct unread {
    const char *next;
    size_t left;
};

/* NULL if the record ends before so many bytes and their padding. */
static const void *take(struct unread *unread, size_t size) {
    if (size > unread->left || ROUND_UP(size, 8) > unread->left)
        return NULL;
    const char *taken = unread->next;
    unread->next += ROUND_UP(size, 8);
    unread->left -= ROUND_UP(size, 8);
    return taken;
}

static bool restore_block(struct block *block, bool is_whole, struct block_store *store, struct unread *unread) {
    const struct block_record *stored = take(unread, sizeof *stored);
    if (!stored)
        return false;
    const uint64_t size = (uint64_t)stored->capacity * stored->item_size;
    const uint64_t *stored_size = is_whole ? &size : take(unread, sizeof *stored_size);
    const void *items = stored_size && *stored_size <= size ? take(unread, *stored_size) : NULL;
    if (!items || stored->item_size > WD_MAX_MESSAGE_SIZE || size > store->budget)
        return false;
    *block = (struct block){NULL, stored->capacity, stored->item_size};
    if (size == 0)
        return stored->item_size == 0;
    block->data = memcpy(pool_take(&store->pool, size), items, *stored_size);
    memset(block->data + *stored_size, 0, size - *stored_size);
    store->taken += size;
    return true;
}

/* The next container to be made follows this list without looking, so it must link exactly the vacant slots. */
static bool is_vacant_list_valid(const struct blocks *blocks) {
    uint32_t unvisited = 0;
    for (uint32_t i = 0; i < blocks->count; i++)
        unvisited += !blocks->slots[i].data;
    for (uint32_t number = blocks->first_vacant; number != 0; number = blocks->slots[number - 1].capacity) {
        if (unvisited == 0 || number > blocks->count || blocks->slots[number - 1].data)
            return false;
        unvisited--;
    }
    return unvisited == 0;
}

bool atomic_record_restore(struct atomic *atomic, struct block_store *store, const struct snapshot_record *record) {
    struct unread unread = {(const char *)record, record->size};
    const struct atomic_record *stored = take(&unread, sizeof *stored);
    const void *state = take(&unread, state_bytes(atomic));
    const bool has_whole_blocks = record->kind == SNAPSHOT_ATOMIC_WITH_WHOLE_BLOCKS;
    if ((record->kind != SNAPSHOT_ATOMIC && !has_whole_blocks) || !stored || !state || stored->last < 0 ||
        stored->next < stored->last || stored->blocks > unread.left / sizeof(struct block_record) ||
        stored->first_vacant > stored->blocks)
        return false;
    atomic->progress = (struct progress){.last = stored->last,
                                         .next = stored->next,
                                         .draws = stored->draws,
                                         .sent = stored->sent,
                                         .digest = stored->digest};
    memcpy(atomic->state, state, state_bytes(atomic));
    if (stored->blocks == 0)
        return unread.left == 0;
    atomic->blocks = blocks_new(store, stored->blocks, stored->first_vacant);
    for (uint32_t i = 0; i < stored->blocks; i++)
        if (!restore_block(&atomic->blocks->slots[i], has_whole_blocks, store, &unread))
            return false;
    return unread.left == 0 && is_vacant_list_valid(atomic->blocks);
}

uint64_t message_record_size(size_t data_size) {
    return sizeof(struct message_record) + ROUND_UP(data_size, 8);
}

void message_record_append(struct message_record header, const void *data, bytes *records) {
    header.record = (struct snapshot_record){message_record_size(header.size), header.record.place, SNAPSHOT_MESSAGE};
    bytes_append(records, &header, sizeof header);
    bytes_append(records, data, header.size);
    pad(records, header.size);
}

const struct message_record *message_record_of(const struct snapshot_record *record, const struct atomic *receiver) {
    const struct message_record *stored = (const struct message_record *)record;
    if (record->kind != SNAPSHOT_MESSAGE || record->size < sizeof *stored || stored->size > WD_MAX_MESSAGE_SIZE ||
        record->size != message_record_size(stored->size) || stored->tick < 0 || stored->tick == WD_NEVER ||
        stored->port >= receiver->behaviour->interface->inputs.count)
        return NULL;
    return stored;
}
