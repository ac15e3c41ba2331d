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

/* The search finds the rows a column of chunks at a time. Until all are known, each is a chain of runs, last first. */
struct run {
    uint32_t first_batch, chunk;
    uint32_t previous; /* a position in `runs` */
};

struct maker {
    struct search *search;
    struct store store;
    uint32_t batches;  /* chunks in a row */
    uint32_t *set;     /* room for any node's */
    uint32_t *row;     /* and for a row */
    uint32_t leaf_row; /* sends everything to port 0 */
    struct run *runs;
    size_t run_count, run_capacity;
};

/* Neighbouring destinations mostly have the same set, so one is made only where some port's bit changes. */
static uint32_t make_chunk(struct maker *maker, uint32_t node, size_t destinations) {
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
        if (changes >> bit & 1 && bit < destinations) {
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

static uint32_t add_run(struct maker *maker, struct run run) {
    if (maker->run_count == MOST_WORDS / (sizeof run / sizeof(uint32_t)))
        refuse_size(maker->search->builder);
    if (maker->run_count == maker->run_capacity) {
        maker->run_capacity = 2 * maker->run_capacity + SEARCH_BATCH;
        maker->runs = wd_scratch(maker->search->builder, maker->runs, maker->run_capacity, sizeof run);
    }
    maker->runs[maker->run_count] = run;
    return (uint32_t)maker->run_count++;
}

/* The default is the chunk of the first run or that of the last, whichever leaves the shorter stretch. */
static uint32_t make_row(struct maker *maker, const struct run *last) {
    uint32_t *chunks = &maker->row[ROW_CHUNKS];
    uint32_t first_end = maker->batches;
    const struct run *run = last;
    for (;; run = &maker->runs[run->previous]) {
        for (uint32_t batch = run->first_batch; batch < first_end; batch++)
            chunks[batch] = run->chunk;
        if (run->first_batch == 0)
            break;
        first_end = run->first_batch;
    }
    const bool keeps_first = first_end > maker->batches - last->first_batch;
    const uint32_t usual = keeps_first ? run->chunk : last->chunk;
    const uint32_t first = run->chunk == usual ? first_end : 0;
    const uint32_t end = last->chunk == usual ? last->first_batch : maker->batches;
    const uint32_t length = end > first ? end - first : 0;
    memmove(chunks, &chunks[first], length * sizeof *chunks);
    chunks[length] = usual;
    maker->row[ROW_FIRST] = first;
    maker->row[ROW_LENGTH] = length;
    return intern(&maker->store, maker->row, ROW_CHUNKS + length + 1);
}

static uint32_t make_leaf_row(struct maker *maker) {
    const uint32_t set = intern(&maker->store, (const uint32_t[]){1, 0}, 2);
    uint32_t chunk[SEARCH_BATCH];
    for (size_t bit = 0; bit < SEARCH_BATCH; bit++)
        chunk[bit] = set;
    return intern(&maker->store, (const uint32_t[]){[ROW_CHUNKS] = intern(&maker->store, chunk, SEARCH_BATCH)},
                  ROW_CHUNKS + 1);
}

static const uint32_t *make_rows(struct maker *maker, const bool *is_down) {
    struct search *search = maker->search;
    const uint32_t nodes = search->fabric->topology.node_count;
    uint32_t *rows = wd_alloc(search->builder, nodes, sizeof *rows); /* at first, each one's last run */
    maker->run_count = 0;
    for (uint32_t batch = 0; batch < maker->batches; batch++) {
        search_run(search, batch * SEARCH_BATCH, is_down);
        for (uint32_t node = 0; node < nodes; node++) {
            if (search->is_leaf[node])
                continue;
            const uint32_t chunk = make_chunk(maker, node, search->gateway_count - batch * SEARCH_BATCH);
            if (batch == 0 || maker->runs[rows[node]].chunk != chunk)
                rows[node] = add_run(maker, (struct run){batch, chunk, rows[node]});
        }
    }
    for (uint32_t node = 0; node < nodes && maker->batches > 0; node++)
        rows[node] = search->is_leaf[node] ? maker->leaf_row : make_row(maker, &maker->runs[rows[node]]);
    return rows;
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

static void check_size(const struct search *search, const struct change *changes, size_t count, bool has_whole_rows) {
    size_t times = has_whole_rows;
    for (size_t i = 0; i < count; i++)
        times += i == 0 || changes[i].time != changes[i - 1].time;
    if ((double)times * search->fabric->topology.node_count > MOST_WORDS)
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
    check_size(search, changes, change_count, has_whole_rows);

    struct maker maker = {search, {builder}, (search->gateway_count + SEARCH_BATCH - 1) / SEARCH_BATCH};
    maker.set = wd_scratch(builder, NULL, fabric_port_count(fabric) + 1, sizeof *maker.set);
    maker.row = wd_scratch(builder, NULL, ROW_CHUNKS + maker.batches + 1, sizeof *maker.row);
    maker.leaf_row = make_leaf_row(&maker);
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
    *tables = (struct tables){make_addresses(search), epochs, epoch_count, words};
    return tables;
}
