#include "time/chains.h"

#include "time/stamp.h"

enum { FEWEST_NODES_TO_SWEEP = 2048 };

void chains_init(struct chains *chains) {
    *chains = (struct chains){0};
    VECTOR_PUSH(chains->nodes) = (struct chain_node){.run.place = UINT32_MAX};
}

void chains_free(struct chains *chains) {
    free(chains->nodes.items);
    free(chains->free_nodes.items);
    table_free(&chains->interned);
}

size_t chains_bytes(const struct chains *chains) {
    return VECTOR_BYTES(chains->nodes) + table_bytes(&chains->interned);
}

static struct table_key key_of(wd_time tick, uint32_t parent, struct chain_run run) {
    return (struct table_key){parent ? ORDER_FIRING | parent : (uint64_t)tick, (uint64_t)run.place << 32 | run.count};
}

uint32_t chains_append(struct chains *chains, wd_time tick, uint32_t node, struct chain_run run) {
    if (chains->nodes.items[node].run.place == run.place) {
        run.count += chains->nodes.items[node].run.count;
        node = chains->nodes.items[node].parent;
    }
    const struct table_key key = key_of(tick, node, run);
    uint32_t child = (uint32_t)table_get(&chains->interned, key);
    if (child != 0)
        return child;

    if (chains->free_nodes.count > 0) {
        child = chains->free_nodes.items[--chains->free_nodes.count];
    } else {
        VECTOR_RESERVE(chains->nodes, chains->nodes.count + 1);
        child = (uint32_t)chains->nodes.count++;
    }
    struct chain_node *nodes = chains->nodes.items;
    const struct chain_node *parent = &nodes[node];
    const struct chain_node *leap = &nodes[parent->jump];
    /* Skew-binary jumps: two equal leaps merge into one. */
    const bool merge = parent->depth - leap->depth == leap->depth - nodes[leap->jump].depth;
    nodes[child] = (struct chain_node){.tick = tick,
                                       .length = parent->length + run.count,
                                       .run = run,
                                       .parent = node,
                                       .jump = merge ? leap->jump : node,
                                       .depth = parent->depth + 1,
                                       .first = node ? parent->first : run.place};
    table_put(&chains->interned, key, child);
    chains->deep_nodes += nodes[child].length > DEEP_CHAIN;
    return child;
}

uint32_t chains_node_of(struct chains *chains, wd_time tick, uint64_t order) {
    if (order & ORDER_LONG)
        return order_node(order);
    const uint32_t first = order_first(order);
    const uint32_t rest = (uint32_t)order;
    if (rest == 0 || rest > first)
        return chains_append(chains, tick, 0, (struct chain_run){first, (uint32_t)chains_length(chains, order)});
    const uint32_t node = chains_append(chains, tick, 0, (struct chain_run){first, 1});
    return chains_append(chains, tick, node, (struct chain_run){rest - 1, 1});
}

uint64_t chains_order_of(const struct chains *chains, uint32_t node) {
    const struct chain_node *end = &chains->nodes.items[node];
    if (end->length == 1)
        return order_alone(end->first);
    const uint64_t rest = end->run.place + end->length - 1;
    const bool fits = (end->length == 2 || end->depth == 1) && rest < ORDER_LONG;
    return order_alone(end->first) | (fits ? rest : ORDER_LONG | node);
}

uint32_t chains_ancestor(const struct chains *chains, uint32_t node, uint32_t depth) {
    const struct chain_node *nodes = chains->nodes.items;
    while (nodes[node].depth > depth)
        node = nodes[nodes[node].jump].depth >= depth ? nodes[node].jump : nodes[node].parent;
    return node;
}

uint32_t chains_prefix(struct chains *chains, uint32_t node, uint64_t length) {
    const struct chain_node *nodes = chains->nodes.items;
    uint32_t cut = node;
    while (nodes[node].length > length) {
        cut = nodes[nodes[node].jump].length > length ? nodes[node].jump : node;
        node = nodes[cut].parent;
    }
    if (nodes[node].length == length)
        return node;
    const struct chain_run part = {nodes[cut].run.place, (uint32_t)(length - nodes[node].length)};
    return chains_append(chains, nodes[cut].tick, node, part);
}

/* Moves both up to the first runs in which they differ. They end up equal if one is the other's ancestor. */
static void find_fork(const struct chains *chains, uint32_t *a, uint32_t *b) {
    const struct chain_node *nodes = chains->nodes.items;
    *a = chains_ancestor(chains, *a, nodes[*b].depth);
    *b = chains_ancestor(chains, *b, nodes[*a].depth);
    while (nodes[*a].parent != nodes[*b].parent) {
        const bool leap = nodes[*a].jump != nodes[*b].jump;
        *a = leap ? nodes[*a].jump : nodes[*a].parent;
        *b = leap ? nodes[*b].jump : nodes[*b].parent;
    }
}

uint64_t chains_shared_length(const struct chains *chains, uint32_t a, uint32_t b) {
    find_fork(chains, &a, &b);
    const struct chain_node *left = &chains->nodes.items[a];
    const struct chain_node *right = &chains->nodes.items[b];
    return left->run.place == right->run.place ? MIN(left->length, right->length) : left->length - left->run.count;
}

/* A long chain against one that fits in its word. */
static int compare_with_short(const struct chains *chains, uint32_t node, uint64_t other) {
    const struct chain_node *nodes = chains->nodes.items;
    const struct chain_run head = nodes[chains_ancestor(chains, node, 1)].run;
    if ((uint32_t)other > head.place)
        return (uint64_t)head.place + head.count > (uint32_t)other ? 1 : -1;
    const uint32_t second = head.count > 1 ? head.place : nodes[chains_ancestor(chains, node, 2)].run.place;
    return second + 1 >= (uint32_t)other ? 1 : -1;
}

int chains_compare(const struct chains *chains, uint64_t a, uint64_t b) {
    if (!(b & ORDER_LONG))
        return compare_with_short(chains, order_node(a), b);
    if (!(a & ORDER_LONG))
        return -compare_with_short(chains, order_node(b), a);
    const struct chain_node *nodes = chains->nodes.items;
    uint32_t left = order_node(a);
    uint32_t right = order_node(b);
    find_fork(chains, &left, &right);
    if (left == right)
        return COMPARE(nodes[order_node(a)].depth, nodes[order_node(b)].depth);
    if (nodes[left].run.place != nodes[right].run.place)
        return COMPARE(nodes[left].run.place, nodes[right].run.place);
    return COMPARE(nodes[left].run.count, nodes[right].run.count);
}

uint64_t chains_wake_long(struct chains *chains, wd_time tick, uint64_t cause, uint32_t place) {
    uint32_t node = chains_node_of(chains, tick, cause);
    const struct chain_node *nodes = chains->nodes.items;
    while (nodes[node].run.place < place)
        node = nodes[nodes[node].jump].run.place < place ? nodes[node].jump : nodes[node].parent;
    return chains_order_of(chains, chains_append(chains, tick, node, (struct chain_run){place, 1}));
}

bool chains_want_sweep(const struct chains *chains) {
    return chains->interned.count >= MAX(2 * chains->survivors + FEWEST_NODES_TO_SWEEP, chains->nodes.count / 4);
}

static void mark_ancestors(struct chain_node *nodes, uint32_t node) {
    for (; node != 0 && !nodes[node].marked; node = nodes[node].parent)
        nodes[node].marked = true;
}

void chains_mark(struct chains *chains, uint64_t order) {
    if (order & ORDER_LONG)
        mark_ancestors(chains->nodes.items, order_node(order));
}

static bool is_interned_alive(const void *chains, const struct table_slot *slot) {
    return chains_node_lives(chains, slot->value);
}

void chains_sweep(struct chains *chains, wd_time tick, uint64_t order) {
    struct chain_node *nodes = chains->nodes.items;
    /* Another rank may yet name any run of the bound as the parent of a new chain. */
    if (order & ORDER_FIRING) {
        const uint32_t bound = chains_node_of(chains, tick, order);
        nodes = chains->nodes.items;
        mark_ancestors(nodes, bound);
    }
    for (uint32_t node = 1; node < chains->nodes.count; node++) {
        if (!chains_node_lives(chains, node) || nodes[node].marked || nodes[node].tick < tick)
            continue;
        if (nodes[node].tick > tick || order_compare(chains, chains_order_of(chains, node), order) >= 0)
            mark_ancestors(nodes, node);
    }
    for (uint32_t node = 1; node < chains->nodes.count; node++) {
        if (chains_node_lives(chains, node) && !nodes[node].marked) {
            nodes[node].run.count = 0;
            VECTOR_PUSH(chains->free_nodes) = node;
        }
        nodes[node].marked = false;
    }
    table_filter(&chains->interned, is_interned_alive, chains);
    chains->survivors = chains->interned.count;
}
