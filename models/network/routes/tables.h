/* Forwarding tables, for packets that do not keep to one path. They are trees. A chunk names a set of ports for each of
 * 64 places at which flows end, a block has 64 chunks, and a node's row has a block for each 4,096 places. Ports are
 * counted from the node's first, so nodes that are wired alike have the same sets, chunks and blocks. Each is stored
 * once. */
#pragma once

#include "network/routes/search.h"

struct address {
    uint32_t gateway;   /* the node itself, or its switch if it is a leaf */
    uint32_t column;    /* the gateway's position among all */
    uint32_t last_port; /* of the gateway, to the leaf */
};

enum { BLOCK_CHUNKS = 64, BLOCK_PLACES = BLOCK_CHUNKS * SEARCH_BATCH };

/* A time in which the routes stay the same. */
struct epoch {
    wd_time start;
    const uint32_t
        *rows;     /* by node and block, a position in `words`. NULL if paths or a torus's formula serve instead. */
    bool is_whole; /* the routes know of no failure */
};

struct tables {
    const struct address *addresses; /* by node */
    const struct epoch *epochs;
    uint32_t epoch_count, row_length;
    const uint32_t *words; /* blocks and chunks hold positions, and a set its size and then its ports */
};

/* Ports of one node. */
struct port_set {
    const uint32_t *ports;
    uint32_t count;
};

const struct tables *tables_new(struct search *search, wd_time reroute_delay);

static inline const struct epoch *tables_epoch(const struct tables *tables, wd_time now) {
    const struct epoch *epoch = tables->epochs;
    for (uint32_t left = tables->epoch_count; left > 1; left -= left / 2)
        if (epoch[left / 2].start <= now)
            epoch += left / 2;
    return epoch;
}

/* The ports that lead on a shortest path to another node. `room` is for MOST_TORUS_PORTS. */
static inline struct port_set tables_look_up(const struct fabric *fabric, const struct epoch *epoch, uint32_t node,
                                             uint32_t destination, uint32_t *room) {
    const struct tables *tables = fabric->tables;
    const struct address *address = &tables->addresses[destination];
    if (node == address->gateway)
        return (struct port_set){&address->last_port, 1};
    if (!epoch->rows)
        return (struct port_set){room, torus_ports_towards(fabric, node, address->gateway, room)};
    const uint32_t *block =
        &tables->words[epoch->rows[(size_t)node * tables->row_length + address->column / BLOCK_PLACES]];
    const uint32_t *chunk = &tables->words[block[address->column / SEARCH_BATCH % BLOCK_CHUNKS]];
    const uint32_t *set = &tables->words[chunk[address->column % SEARCH_BATCH]];
    return (struct port_set){set + 1, set[0]};
}
