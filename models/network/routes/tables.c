#include "network/routes/tables.h"

#include "network/routes/failures.h"

#include <stdlib.h>

/* For the rows of all epochs, and again for the chunks and sets: a gibibyte. */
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
    struct address *addresses;
    size_t row_words; /* of one epoch */
    uint32_t *set;    /* room for any node's */
};

/* Neighbouring destinations mostly have the same set, so one is made only where some port's bit changes. */
static uint32_t make_chunk(struct maker *maker, uint32_t node) {
    const struct search *search = maker->search;
    const uint32_t first = search->fabric->links.first[node];
    const uint64_t *leads = &search->leads[first];
    uint32_t port_count = 0;
    uint64_t changes = 1;
    for (; search_leads_on(search, node, first + port_count); port_count++)
        changes |= leads[port_count] ^ leads[port_count] << 1;
    uint32_t chunk[SEARCH_BATCH];
    uint32_t position = 0;
    for (size_t bit = 0; bit < SEARCH_BATCH; bit++) {
        if (changes >> bit & 1) {
            uint32_t count = 0;
            for (uint32_t port = 0; port < port_count; port++)
                if (leads[port] >> bit & 1)
                    maker->set[++count] = port;
            maker->set[0] = count;
            position = intern(&maker->store, maker->set, count + 1);
        }
        chunk[bit] = position;
    }
    return intern(&maker->store, chunk, SEARCH_BATCH);
}

static const uint32_t *make_rows(struct maker *maker, const bool *is_down) {
    struct search *search = maker->search;
    uint32_t *rows = wd_alloc(search->builder, maker->row_words + 1, sizeof *rows);
    for (uint32_t first = 0; first < search->gateway_count; first += SEARCH_BATCH) {
        search_run(search, first, is_down);
        for (uint32_t node = 0; node < search->fabric->topology.node_count; node++)
            if (!search->is_leaf[node])
                rows[maker->addresses[node].row + first / SEARCH_BATCH] = make_chunk(maker, node);
    }
    return rows;
}

static void assign_addresses(struct maker *maker) {
    const struct search *search = maker->search;
    const struct fabric *fabric = search->fabric;
    struct address *addresses = wd_alloc(search->builder, fabric->topology.node_count, sizeof *addresses);
    for (uint32_t column = 0; column < search->gateway_count; column++)
        addresses[search->gateways[column]].column = column;
    for (uint32_t node = 0; node < fabric->topology.node_count; node++) {
        const uint32_t gateway = search_gateway_of(search, node);
        addresses[node] = (struct address){gateway, addresses[gateway].column, .row = NO_ROW};
        if (search->is_leaf[node]) {
            addresses[node].last_port =
                fabric->ports[fabric->links.first[node]].opposite - fabric->links.first[gateway];
        } else {
            /* Rows that are too long to count here are refused, unless a formula stands in for them. */
            addresses[node].row = (uint32_t)(maker->row_words % MOST_WORDS);
            maker->row_words += (search->gateway_count + SEARCH_BATCH - 1) / SEARCH_BATCH;
        }
    }
    maker->addresses = addresses;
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

static void check_size(const struct maker *maker, const struct change *changes, size_t count, bool has_whole_rows) {
    size_t times = has_whole_rows;
    for (size_t i = 0; i < count; i++)
        times += i == 0 || changes[i].time != changes[i - 1].time;
    if ((double)times * (double)maker->row_words > MOST_WORDS)
        refuse_size(maker->search->builder);
    search_check_effort(maker->search, times);
}

const struct tables *tables_new(struct search *search, wd_time reroute_delay, bool has_whole_rows) {
    wd_builder *builder = search->builder;
    const struct fabric *fabric = search->fabric;
    struct maker maker = {
        search, {builder}, .set = wd_scratch(builder, NULL, fabric_port_count(fabric) + 1, sizeof(uint32_t))};
    assign_addresses(&maker);
    if (fabric_is_torus(fabric) && (double)maker.row_words * SEARCH_BATCH > MOST_TORUS_PAIRS)
        has_whole_rows = false;
    struct change *changes =
        wd_scratch(builder, NULL, 1 + (fabric->failures ? 2 * fabric->failures->count : 0), sizeof *changes);
    const size_t change_count = list_changes(search, reroute_delay, changes);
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

    uint32_t *words = wd_alloc(builder, maker.store.size + 1, sizeof *words);
    if (maker.store.words)
        memcpy(words, maker.store.words, maker.store.size * sizeof *words);
    struct tables *tables = wd_alloc(builder, 1, sizeof *tables);
    *tables = (struct tables){maker.addresses, epochs, epoch_count, words};
    return tables;
}
