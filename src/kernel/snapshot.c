#include "kernel/snapshot.h"

#include "kernel/kernel.h"

struct writer {
    struct lp *lp;
    bytes *records; /* NULL while it only measures */
    uint64_t size;
    void (*flush)(void *argument);
    void *argument;
};

static void write_atomic(struct writer *writer, const struct atomic *atomic) {
    if (!writer->records) {
        writer->size += atomic_record_size(atomic);
        return;
    }
    atomic_record_append(atomic, writer->records);
    writer->flush(writer->argument);
}

/* A cut lies between firings, so every pending message is a delayed one. */
static void write_message(void *argument, const struct event *event) {
    struct writer *writer = argument;
    if (event_is_firing(event) || event_message(event)->kind == ITEM_ANTI_MESSAGE)
        return;
    const struct message *message = event_message(event);
    if (!writer->records) {
        writer->size += message_record_size(message->size);
        return;
    }
    const struct message_record stored = {.record.place =
                                              population_at(&writer->lp->population, message->receiver)->place,
                                          .tick = event->tick,
                                          .serial = message->serial,
                                          .sender = message->sender,
                                          .port = message->port,
                                          .slot = message->slot,
                                          .size = message->size};
    message_record_append(stored, message + 1, writer->records);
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

bool lp_restore(struct lp *lp, const struct snapshot_record *record) {
    struct atomic *atomic = population_find(&lp->population, record->place);
    if (record->kind != SNAPSHOT_MESSAGE)
        return atomic_record_restore(atomic, &lp->context.store, record);
    const struct message_record *stored = message_record_of(record, atomic);
    if (!stored)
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
