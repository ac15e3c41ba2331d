#include "network/routes/tables.h"

#include "network/routes/failures.h"

#include <stdlib.h>

/* For the rows of all epochs, and again for the blocks, chunks and sets: a gibibyte. */
enum { MOST_WORDS = 1 << 28 };

/* Up to this many pairs of switches, a torus's tables take a few milliseconds, and are quicker than its formula. */
static const double MOST_TORUS_PAIRS = 1 << 21;

/* Runs of words, each stored once. */
struct store {
    wd_builder *builder;
    uint32_t *words;
    size_t size, capacity;
    struct stored {
        uint32_t position, length, hash; /* a length of 0 marks a free slot */
    } * slots;
    size_t count, slot_count;
};

static void refuse_size(wd_builder *builder) {
    wd_refuse(builder, "network: the forwarding tables that routing or failures need would take over 1 GiB");
}

static void grow_slots(struct store *store) {
    const size_t count = store->slot_count ? 2 * store->slot_count : 1024;
    struct stored *slots = wd_scratch(store->builder, NULL, count, sizeof *slots);
    for (size_t old = 0; old < store->slot_count; old++) {
        if (store->slots[old].length == 0)
            continue;
        size_t slot = store->slots[old].hash & (count - 1);
        while (slots[slot].length != 0)
            slot = (slot + 1) & (count - 1);
        slots[slot] = store->slots[old];
    }
    store->slots = slots;
    store->slot_count = count;
}

/* Returns the run's position. */
static uint32_t intern(struct store *store, const uint32_t *words, uint32_t length) {
    if (2 * store->count >= store->slot_count)
        grow_slots(store);
    uint64_t bits = length;
    for (uint32_t i = 0; i < length; i++)
        bits = (bits + words[i]) * UINT64_C(0x9e3779b97f4a7c15);
    const uint32_t hash = (uint32_t)(bits >> 32);
    size_t slot = hash & (store->slot_count - 1);
    for (; store->slots[slot].length != 0; slot = (slot + 1) & (store->slot_count - 1)) {
        const struct stored *stored = &store->slots[slot];
        if (stored->hash == hash && stored->length == length &&
            memcmp(&store->words[stored->position], words, length * sizeof *words) == 0)
            return stored->position;
    }
    if (store->size + length > MOST_WORDS)
        refuse_size(store->builder);
    if (store->size + length > store->capacity) {
        store->capacity = 2 * (store->size + length);
        store->words = wd_scratch(store->builder, store->words, store->capacity, sizeof *words);
    }
    memcpy(&store->words[store->size], words, length * sizeof *words);
    store->slots[slot] = (struct stored){(uint32_t)store->size, length, hash};
    store->count++;
    store->size += length;
    return store->slots[slot].position;
}

struct maker {
    struct search *search;
    struct store store;
    uint32_t row_length;
    uint32_t *set;                 /* room for any node's */
    uint32_t *blocks;              /* room for one of each node that is no leaf */
    uint32_t leaf_block;           /* sends everything to port 0 */
    uint32_t even_set, even_chunk; /* the last chunk that has one set throughout */
};

/* A chunk or a block that has one position throughout. */
static uint32_t intern_even(struct store *store, uint32_t position) {
    _Static_assert((int)BLOCK_CHUNKS == (int)SEARCH_BATCH, "chunks and blocks are equally long");
    uint32_t words[SEARCH_BATCH];
    for (size_t i = 0; i < SEARCH_BATCH; i++)
        words[i] = position;
    return intern(store, words, SEARCH_BATCH);
}

static uint32_t make_set(struct maker *maker, const uint64_t *leads, uint32_t port_count, size_t bit) {
    uint32_t count = 0;
    for (uint32_t port = 0; port < port_count; port++)
        if (leads[port] >> bit & 1)
            maker->set[++count] = port;
    maker->set[0] = count;
    return intern(&maker->store, maker->set, count + 1);
}

/* Neighbouring destinations mostly have the same set, so one is made only where some port's bit changes. */
static uint32_t make_chunk(struct maker *maker, uint32_t node) {
    const struct search *search = maker->search;
    const uint32_t first = search->fabric->links.first[node];
    const uint64_t *leads = &search->leads[first];
    uint32_t port_count = 0;
    uint64_t changes = 0;
    for (; search_leads_on(search, node, first + port_count); port_count++)
        changes |= leads[port_count] ^ leads[port_count] << 1;
    uint32_t chunk[SEARCH_BATCH];
    chunk[0] = make_set(maker, leads, port_count, 0);
    if (changes >> 1 == 0) {
        if (chunk[0] != maker->even_set)
            maker->even_chunk = intern_even(&maker->store, maker->even_set = chunk[0]);
        return maker->even_chunk;
    }
    for (size_t bit = 1; bit < SEARCH_BATCH; bit++)
        chunk[bit] = changes >> bit & 1 ? make_set(maker, leads, port_count, bit) : chunk[bit - 1];
    return intern(&maker->store, chunk, SEARCH_BATCH);
}

/* Fills the maker's `blocks` for the places from this one on, and returns how many chunks each has. */
static uint32_t make_blocks(struct maker *maker, uint32_t first_place, const bool *is_down) {
    struct search *search = maker->search;
    uint32_t chunks = 0;
    for (; chunks < BLOCK_CHUNKS && first_place + chunks * SEARCH_BATCH < search->gateway_count; chunks++) {
        search_run(search, first_place + chunks * SEARCH_BATCH, is_down);
        uint32_t *block = maker->blocks;
        for (uint32_t node = 0; node < search->fabric->topology.node_count; node++) {
            if (search->is_leaf[node])
                continue;
            block[chunks] = make_chunk(maker, node);
            block += BLOCK_CHUNKS;
        }
    }
    return chunks;
}

static const uint32_t *make_rows(struct maker *maker, const bool *is_down) {
    const struct search *search = maker->search;
    const size_t nodes = search->fabric->topology.node_count;
    if (!maker->blocks) {
        size_t inner_nodes = 0;
        for (size_t node = 0; node < nodes; node++)
            inner_nodes += !search->is_leaf[node];
        maker->blocks = wd_scratch(search->builder, NULL, inner_nodes + 1, BLOCK_CHUNKS * sizeof *maker->blocks);
    }
    uint32_t *rows = wd_alloc(search->builder, nodes * maker->row_length + 1, sizeof *rows);
    for (uint32_t position = 0; position < maker->row_length; position++) {
        const uint32_t chunks = make_blocks(maker, position * BLOCK_PLACES, is_down);
        const uint32_t *block = maker->blocks;
        for (size_t node = 0; node < nodes; node++) {
            uint32_t *entry = &rows[node * maker->row_length + position];
            if (search->is_leaf[node]) {
                *entry = maker->leaf_block;
            } else {
                *entry = intern(&maker->store, block, chunks);
                block += BLOCK_CHUNKS;
            }
        }
    }
    return rows;
}

static struct maker maker_new(struct search *search) {
    struct maker maker = {search, {search->builder}, (search->gateway_count + BLOCK_PLACES - 1) / BLOCK_PLACES};
    maker.set = wd_scratch(search->builder, NULL, fabric_port_count(search->fabric) + 1, sizeof *maker.set);
    maker.even_set = intern(&maker.store, (const uint32_t[]){1, 0}, 2);
    maker.even_chunk = intern_even(&maker.store, maker.even_set);
    maker.leaf_block = intern_even(&maker.store, maker.even_chunk);
    return maker;
}

static const struct address *make_addresses(const struct search *search) {
    const struct fabric *fabric = search->fabric;
    struct address *addresses = wd_alloc(search->builder, fabric->topology.node_count, sizeof *addresses);
    for (uint32_t column = 0; column < search->gateway_count; column++)
        addresses[search->gateways[column]].column = column;
    for (uint32_t node = 0; node < fabric->topology.node_count; node++) {
        const uint32_t gateway = search_gateway_of(search, node);
        addresses[node] = (struct address){gateway, addresses[gateway].column};
        if (search->is_leaf[node])
            addresses[node].last_port =
                fabric->ports[fabric->links.first[node]].opposite - fabric->links.first[gateway];
    }
    return addresses;
}

/* The moment at which the routes learn that a link is down, or up again. */
struct change {
    wd_time time;
    uint32_t link;
    bool is_down;
};

static int compare_changes(const void *left, const void *right) {
    const struct change *a = left;
    const struct change *b = right;
    return (a->time > b->time) - (a->time < b->time);
}

/* Returns their number. There is no way round a leaf's link, so its failures change no route. */
static size_t list_changes(const struct search *search, wd_time delay, struct change *changes) {
    const struct failures *failures = search->fabric->failures;
    size_t count = 0;
    for (size_t i = 0; failures && i < failures->count; i++) {
        const struct outage *outage = &failures->outages[i];
        const uint32_t *ends = search->fabric->topology.links[outage->link].ends;
        if (search->is_leaf[ends[0]] || search->is_leaf[ends[1]])
            continue;
        if (outage->down == ALWAYS_KNOWN)
            changes[count++] = (struct change){0, outage->link, true};
        else if (outage->down < WD_NEVER - delay)
            changes[count++] = (struct change){outage->down + delay, outage->link, true};
        if (outage->up < WD_NEVER - delay)
            changes[count++] = (struct change){outage->up + delay, outage->link, false};
    }
    qsort(changes, count, sizeof *changes, compare_changes);
    return count;
}

/* Under ecmp the paths serve while no link is down, but not the packets that had left theirs before a recovery. */
static bool needs_whole_rows(const struct search *search, const struct change *changes, size_t count) {
    const struct fabric *fabric = search->fabric;
    const double switches = fabric->topology.node_count / 2.0; /* of a torus */
    if (fabric_is_torus(fabric) && switches * search->gateway_count > MOST_TORUS_PAIRS)
        return false;
    for (size_t i = 0; i < count; i++)
        if (!changes[i].is_down)
            return true;
    return !fabric->keeps_paths;
}

static void check_size(const struct maker *maker, const struct change *changes, size_t count, bool has_whole_rows) {
    const struct search *search = maker->search;
    size_t times = has_whole_rows;
    for (size_t i = 0; i < count; i++)
        times += i == 0 || changes[i].time != changes[i - 1].time;
    if ((double)times * search->fabric->topology.node_count * maker->row_length > MOST_WORDS)
        refuse_size(search->builder);
    search_check_effort(search, times);
}

const struct tables *tables_new(struct search *search, wd_time reroute_delay) {
    wd_builder *builder = search->builder;
    const struct fabric *fabric = search->fabric;
    struct change *changes =
        wd_scratch(builder, NULL, 1 + (fabric->failures ? 2 * fabric->failures->count : 0), sizeof *changes);
    const size_t change_count = list_changes(search, reroute_delay, changes);
    const bool has_whole_rows = needs_whole_rows(search, changes, change_count);
    struct maker maker = maker_new(search);
    check_size(&maker, changes, change_count, has_whole_rows);

    const uint32_t *whole_rows = has_whole_rows ? make_rows(&maker, NULL) : NULL;
    struct epoch *epochs = wd_alloc(builder, change_count + 1, sizeof *epochs);
    uint32_t epoch_count = 0;
    epochs[epoch_count++] = (struct epoch){0, whole_rows, true};
    bool *is_down = wd_scratch(builder, NULL, fabric->topology.link_count + 1, sizeof *is_down);
    size_t down_count = 0;
    for (size_t i = 0; i < change_count; i++) {
        is_down[changes[i].link] = changes[i].is_down;
        if (changes[i].is_down)
            down_count++;
        else
            down_count--;
        if (i + 1 == change_count || changes[i + 1].time != changes[i].time)
            epochs[epoch_count++] =
                (struct epoch){changes[i].time, down_count ? make_rows(&maker, is_down) : whole_rows, down_count == 0};
    }

    uint32_t *words = wd_alloc(builder, maker.store.size, sizeof *words);
    memcpy(words, maker.store.words, maker.store.size * sizeof *words);
    struct tables *tables = wd_alloc(builder, 1, sizeof *tables);
    *tables = (struct tables){make_addresses(search), epochs, epoch_count, maker.row_length, words};
    return tables;
}
