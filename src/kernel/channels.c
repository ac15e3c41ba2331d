#include "kernel/channels.h"

struct chain_definition {
    uint32_t node, parent;
    struct chain_run run;
};

void channels_init(struct channels *channels, struct transport *transport, struct chains *chains) {
    *channels =
        (struct channels){.open_items = allocate_zeroed(transport->ranks, sizeof(struct open_item)), .chains = chains};
    relay_init(&channels->relay, transport);
}

void channels_free(struct channels *channels) {
    relay_free(&channels->relay);
    free(channels->open_items);
    free(channels->undefined.items);
    table_free(&channels->defined);
    table_free(&channels->learnt);
}

size_t channels_bytes(const struct channels *channels) {
    if (!channels->relay.transport)
        return 0;
    return relay_bytes(&channels->relay) + table_bytes(&channels->defined) + table_bytes(&channels->learnt);
}

// NOLINTNEXTLINE(misc-no-recursion): a definition of a chain has none of its own
void channels_send(struct channels *channels, uint32_t to, struct item item, const void *data) {
    struct message *message = channels_add(channels, to, item.tick, item.order, item.message.size);
    *message = item.message;
    copy_short(message + 1, data, item.message.size);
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
        const struct item item = {.tick = nodes[node].tick,
                                  .message = {.kind = MESSAGE_CHAIN, .size = sizeof definition}};
        channels_send(channels, to, item, &definition);
    }
}

static uint32_t learnt_node(const struct channels *channels, uint32_t from, uint32_t node) {
    return (uint32_t)table_get(&channels->learnt, (struct table_key){from, node});
}

uint64_t channels_translate(const struct channels *channels, uint32_t from, uint64_t order) {
    return order - order_node(order) + learnt_node(channels, from, order_node(order));
}

void channels_learn_chain(struct channels *channels, uint32_t from, const struct item *item) {
    const struct chain_definition *definition = (const struct chain_definition *)(item + 1);
    const uint32_t parent = learnt_node(channels, from, definition->parent);
    table_put(&channels->learnt, (struct table_key){from, definition->node},
              chains_append(channels->chains, item->tick, parent, definition->run));
}

static bool names_live_node(const void *chains, const struct table_slot *slot) {
    return chains_node_lives(chains, slot->value);
}

void channels_forget_chains(struct channels *channels) {
    table_filter(&channels->defined, names_live_node, channels->chains);
    table_filter(&channels->learnt, names_live_node, channels->chains);
}

void channels_forget_all_chains(struct channels *channels) {
    table_free(&channels->defined);
    table_free(&channels->learnt);
}
