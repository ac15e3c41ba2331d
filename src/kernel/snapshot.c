#include "kernel/snapshot.h"

#include "kernel/kernel.h"

/* Followed by the state, and then by each block. */
struct stored_atomic {
    struct snapshot_record record;
    wd_time last, next;
    uint64_t draws, sent, digest;
    uint32_t blocks, first_vacant;
};

/* Followed by its items. A vacant one has an `item_size` of 0. */
struct stored_block {
    uint32_t capacity, item_size;
};

/* Followed by its data. */
struct stored_message {
    struct snapshot_record record;
    wd_time tick;
    uint64_t serial;
    uint32_t sender, port, slot, size;
};

struct writer {
    struct lp *lp;
    bytes *records; /* NULL while it only measures */
    uint64_t size;
    void (*flush)(void *argument);
    void *argument;
};

static size_t state_bytes(const struct atomic *atomic) {
    return atomic->behaviour->saved_size - sizeof atomic->progress;
}

static void put(const struct writer *writer, const void *data, size_t size) {
    bytes_append(writer->records, data, size);
    if (size % 8 != 0)
        memset(bytes_extend(writer->records, 8 - size % 8), 0, 8 - size % 8);
}

static void write_atomic(struct writer *writer, const struct atomic *atomic) {
    const struct blocks *blocks = atomic->blocks;
    const struct progress *progress = &atomic->progress;
    struct stored_atomic stored = {{sizeof stored + state_bytes(atomic), atomic->place, SNAPSHOT_ATOMIC},
                                   progress->last,
                                   progress->next,
                                   progress->draws,
                                   progress->sent,
                                   progress->digest,
                                   blocks ? blocks->count : 0,
                                   blocks ? blocks->first_vacant : 0};
    for (uint32_t i = 0; i < stored.blocks; i++)
        stored.record.size += sizeof(struct stored_block) + ROUND_UP(block_bytes(blocks->slots[i]), 8);
    writer->size += stored.record.size;
    if (!writer->records)
        return;
    put(writer, &stored, sizeof stored);
    put(writer, atomic->state, state_bytes(atomic));
    for (uint32_t i = 0; i < stored.blocks; i++) {
        const struct block block = blocks->slots[i];
        put(writer, &(struct stored_block){block.capacity, block.data ? block.item_size : 0},
            sizeof(struct stored_block));
        if (block.data)
            put(writer, block.data, block_bytes(block));
    }
    writer->flush(writer->argument);
}

/* A cut lies between firings, so every pending message is a delayed one. */
static void write_message(void *argument, const struct event *event) {
    struct writer *writer = argument;
    if (event_is_firing(event) || event_message(event)->kind == ITEM_ANTI_MESSAGE)
        return;
    const struct message *message = event_message(event);
    const size_t size = sizeof(struct stored_message) + ROUND_UP((size_t)message->size, 8);
    writer->size += size;
    if (!writer->records)
        return;
    const uint32_t receiver = population_at(&writer->lp->population, message->receiver)->place;
    const struct stored_message stored = {{size, receiver, SNAPSHOT_MESSAGE},
                                          event->tick,
                                          message->serial,
                                          message->sender,
                                          message->port,
                                          message->slot,
                                          message->size};
    put(writer, &stored, sizeof stored);
    put(writer, message + 1, message->size);
    writer->flush(writer->argument);
}

static uint64_t write_all(struct writer writer) {
    if (writer.lp->tombstones.count > 0)
        lp_purge(writer.lp);
    FOR_EACH_ATOMIC(atomic, &writer.lp->population) {
        write_atomic(&writer, atomic);
    }
    event_queue_visit(&writer.lp->queue, write_message, &writer);
    return writer.size;
}

void lp_snapshot(struct lp *lp, bytes *records, void (*flush)(void *argument), void *argument) {
    write_all((struct writer){lp, records, 0, flush, argument});
}

uint64_t lp_snapshot_size(struct lp *lp) {
    return write_all((struct writer){lp});
}

struct cut lp_cut(struct lp *lp) {
    if (!lp->options.transport) {
        struct cut cut = {lp->chain_tick};
        for (const struct chain_step *step = lp->chain.items + 1; step < lp->chain.items + lp->chain.count; step++)
            VECTOR_PUSH(cut.chain) = (struct chain_run){step->place, (uint32_t)(step->length - step[-1].length)};
        return cut;
    }
    struct cut cut = {lp->limit.tick};
    if (!lp_is_paused(lp) || !(lp->limit.order & ORDER_FIRING))
        return cut;
    uint32_t node = chains_node_of(&lp->chains, cut.tick, lp->limit.order);
    const struct chain_node *nodes = lp->chains.nodes.items;
    cut.chain.count = nodes[node].depth;
    cut.chain.items = allocate(cut.chain.count * sizeof *cut.chain.items);
    for (; node != 0; node = nodes[node].parent)
        cut.chain.items[nodes[node].depth - 1] = nodes[node].run;
    return cut;
}

static bool restore_atomic(struct lp *lp, struct atomic *atomic, const struct stored_atomic *stored) {
    const char *next = (const char *)(stored + 1);
    size_t left = stored->record.size - sizeof *stored - state_bytes(atomic);
    if (stored->record.size < sizeof *stored + state_bytes(atomic) ||
        stored->blocks > left / sizeof(struct stored_block))
        return false;
    atomic->progress = (struct progress){stored->last, stored->next, 0, stored->draws, stored->sent, stored->digest};
    next += state_bytes(atomic);
    memcpy(atomic->state, stored + 1, state_bytes(atomic));
    atomic->blocks = stored->blocks > 0 ? blocks_new(&lp->context.store, stored->blocks, stored->first_vacant) : NULL;
    for (uint32_t i = 0; i < stored->blocks; i++) {
        const struct stored_block *block = (const struct stored_block *)next;
        const size_t size = left < sizeof *block ? 0 : (size_t)block->capacity * block->item_size;
        if (sizeof *block + size > left)
            return false;
        char *items = size > 0 ? memcpy(pool_take(&lp->context.store.pool, size), block + 1, size) : NULL;
        lp->context.store.taken += size;
        atomic->blocks->slots[i] = (struct block){items, block->capacity, block->item_size};
        next += sizeof *block + ROUND_UP(size, 8);
        left -= sizeof *block + ROUND_UP(size, 8);
    }
    return left == 0;
}

bool lp_restore(struct lp *lp, const struct snapshot_record *record) {
    struct atomic *atomic = population_find(&lp->population, record->place);
    if (record->kind == SNAPSHOT_ATOMIC)
        return restore_atomic(lp, atomic, (const struct stored_atomic *)record);
    const struct stored_message *stored = (const struct stored_message *)record;
    if (record->kind != SNAPSHOT_MESSAGE || record->size < sizeof *stored ||
        record->size - sizeof *stored < stored->size || stored->port >= atomic->behaviour->interface->inputs.count)
        return false;
    /* Its id is as far as can be from those that the run goes on with. */
    const struct message message = {.serial = stored->serial,
                                    .id = UINT32_MAX,
                                    .port = (uint16_t)stored->port,
                                    .receiver = population_address(&lp->population, record->place),
                                    .sender = stored->sender,
                                    .slot = stored->slot,
                                    .size = stored->size};
    lp_enqueue(lp, &lp->queue, stored->tick, order_delayed(stored->sender), message, stored + 1);
    return true;
}

void lp_resume(struct lp *lp, const struct cut *cut, struct lp_counts counts) {
    uint32_t node = 0;
    lp->chain_tick = cut->tick;
    for (size_t i = 0; i < cut->chain.count; i++) {
        const struct chain_run run = cut->chain.items[i];
        const struct chain_step step = {run.place, VECTOR_LAST(lp->chain).length + run.count};
        if (lp->options.transport)
            node = chains_append(&lp->chains, cut->tick, node, run);
        else
            VECTOR_PUSH(lp->chain) = step;
    }
    const uint64_t cause = node ? chains_order_of(&lp->chains, node) : 0;
    FOR_EACH_ATOMIC(atomic, &lp->population) {
        lp_schedule_first(lp, atomic, cut->tick, cause);
    }
    lp->counts = counts;
    lp->counts.gvt_rounds = 0;
}
