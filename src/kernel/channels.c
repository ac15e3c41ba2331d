#include "kernel/channels.h"

struct chain_definition {
    uint32_t node, parent;
    struct chain_run run;
};

void channels_init(struct channels *channels, struct transport *transport, struct mattern *mattern,
                   struct chains *chains) {
    *channels = (struct channels){transport,
                                  mattern,
                                  chains,
                                  allocate_zeroed(transport->ranks, sizeof(bytes)),
                                  .relay = relay_new(transport),
                                  .carrier = transport};
    if (channels->relay)
        channels->transport = channels->relay;
}

void channels_free(struct channels *channels) {
    for (size_t i = 0; i < channels->filled.count; i++)
        bytes_free(&channels->batches[channels->filled.items[i]]);
    for (size_t i = 0; i < channels->spare.count; i++)
        bytes_free(&channels->spare.items[i]);
    free(channels->batches);
    free(channels->filled.items);
    free(channels->spare.items);
    free(channels->undefined.items);
    table_free(&channels->defined);
    table_free(&channels->learnt);
    relay_free(channels->relay);
}

size_t channels_bytes(const struct channels *channels) {
    return channels->transport
               ? channels->carrier->held_bytes + table_bytes(&channels->defined) + table_bytes(&channels->learnt)
               : 0;
}

void channels_start_batch(struct channels *channels, uint32_t to) {
    bytes *batch = &channels->batches[to];
    if (batch->count > 0) {
        channels->transport->send(channels->transport, to, batch);
        return;
    }
    VECTOR_PUSH(channels->filled) = to;
    if (channels->spare.count > 0)
        *batch = channels->spare.items[--channels->spare.count];
}

void channels_flush(struct channels *channels) {
    for (size_t i = 0; i < channels->filled.count; i++) {
        bytes *batch = &channels->batches[channels->filled.items[i]];
        channels->transport->send(channels->transport, channels->filled.items[i], batch);
        if (batch->items)
            VECTOR_PUSH(channels->spare) = *batch;
        *batch = (bytes){0};
    }
    channels->filled.count = 0;
}

void channels_dispatch(struct channels *channels) {
    if (!channels->relay)
        return;
    channels_flush(channels);
    relay_dispatch(channels->relay);
}

// NOLINTNEXTLINE(misc-no-recursion): a definition of a chain has none of its own
void channels_send(struct channels *channels, uint32_t to, struct item item, const void *data) {
    const struct stamp stamp = {item.tick, item.order, item.message.serial};
    if (item.message.kind < ITEM_BALLOT)
        item.message.colour = mattern_send(channels->mattern, item.message.kind == ITEM_EFFECT ? NULL : &stamp);
    struct message *message = channels_add(channels, to, item.tick, item.order, item.message.size);
    *message = item.message;
    copy_short(message + 1, data, item.message.size);
}

void channels_post_ballot(void *channels, uint32_t to, const struct ballot *ballot) {
    channels_send(channels, to, (struct item){.message = {.kind = ITEM_BALLOT, .size = sizeof *ballot}}, ballot);
}

// NOLINTNEXTLINE(misc-no-recursion)
void channels_define_chain(struct channels *channels, uint32_t to, uint32_t node) {
    const struct chain_node *nodes = channels->chains->nodes.items;
    for (; node != 0 && !table_get(&channels->defined, (struct table_key){to, node}); node = nodes[node].parent)
        VECTOR_PUSH(channels->undefined) = node;
    while (channels->undefined.count > 0) {
        node = channels->undefined.items[--channels->undefined.count];
        table_put(&channels->defined, (struct table_key){to, node}, node);
        const struct chain_definition definition = {node, nodes[node].parent, nodes[node].run};
        const struct item item = {.tick = nodes[node].tick, .message = {.kind = ITEM_CHAIN, .size = sizeof definition}};
        channels_send(channels, to, item, &definition);
    }
}

static uint32_t learnt_node(const struct channels *channels, uint32_t from, uint32_t node) {
    return (uint32_t)table_get(&channels->learnt, (struct table_key){from, node});
}

uint64_t channels_translate(const struct channels *channels, uint32_t from, uint64_t order) {
    return order - order_node(order) + learnt_node(channels, from, order_node(order));
}

void channels_read_own(struct channels *channels, uint32_t from, const struct item *item) {
    if (item->message.kind == ITEM_BALLOT) {
        reduction_receive(&channels->mattern->reduction, (const struct ballot *)(item + 1));
        return;
    }
    const struct chain_definition *definition = (const struct chain_definition *)(item + 1);
    const uint32_t parent = learnt_node(channels, from, definition->parent);
    table_put(&channels->learnt, (struct table_key){from, definition->node},
              chains_append(channels->chains, item->tick, parent, definition->run));
}

bool channels_open(struct channels *channels, struct batch_reader *reader) {
    const bytes *batch = channels->transport->receive(channels->transport, &reader->from);
    if (!batch)
        return false;
    reader->next = batch->items;
    reader->end = batch->items + batch->count;
    return true;
}

static bool names_live_node(const void *chains, const struct table_slot *slot) {
    return chains_node_lives(chains, slot->value);
}

void channels_forget_chains(struct channels *channels) {
    table_filter(&channels->defined, names_live_node, channels->chains);
    table_filter(&channels->learnt, names_live_node, channels->chains);
}
