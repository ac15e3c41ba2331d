#include "partition/packing.h"

#include "base/memory.h"

/* An item is heavy if fewer than this many would fill a rank. */
enum { LIGHT_ITEMS_IN_A_SHARE = 32 };

struct item {
    double load;
    uint32_t number;
};

typedef VECTOR(struct item) item_list;

static int heaviest_first(const void *left, const void *right) {
    const struct item *a = left;
    const struct item *b = right;
    return a->load != b->load ? COMPARE(b->load, a->load) : COMPARE(a->number, b->number);
}

static double sum(const float *loads, uint32_t count) {
    double total = 0;
    for (uint32_t i = 0; i < count; i++)
        total += loads[i];
    return total;
}

static item_list sort_those_above(const float *loads, uint32_t count, double least) {
    item_list items = {0};
    for (uint32_t i = 0; i < count; i++)
        if (loads[i] > least)
            VECTOR_PUSH(items) = (struct item){loads[i], i};
    sort_items(items.items, items.count, sizeof *items.items, heaviest_first);
    return items;
}

/* Adds the load to the top of a heap of ranks, the emptiest first. */
static void load_emptiest(struct item *heap, uint32_t ranks, double load) {
    const struct item top = {heap[0].load + load, heap[0].number};
    uint32_t at = 0;
    for (uint32_t child = 1; child < ranks; at = child, child = 2 * child + 1) {
        child += child + 1 < ranks && heap[child + 1].load < heap[child].load;
        if (heap[child].load >= top.load)
            break;
        heap[at] = heap[child];
    }
    heap[at] = top;
}

/* The load of each rank when the total is spread over those that are not fuller already. The fullest come first. */
static double fill_level(const struct item *bins, uint32_t ranks, double total) {
    uint32_t full = 0;
    for (; full + 1 < ranks && bins[full].load > total / (ranks - full); full++)
        total -= bins[full].load;
    return total / (ranks - full);
}

double pack_by_load(const float *loads, uint32_t count, uint32_t ranks, uint32_t *owners) {
    const double total = sum(loads, count);
    const double light = total / ranks / LIGHT_ITEMS_IN_A_SHARE;
    struct item *bins = allocate(ranks * sizeof *bins);
    for (uint32_t rank = 0; rank < ranks; rank++)
        bins[rank] = (struct item){0, rank};
    const item_list heavy = sort_those_above(loads, count, light);
    for (size_t i = 0; i < heavy.count; i++) {
        if (owners)
            owners[heavy.items[i].number] = bins[0].number;
        load_emptiest(bins, ranks, heavy.items[i].load);
    }
    sort_items(bins, ranks, sizeof *bins, heaviest_first);
    const double level = fill_level(bins, ranks, total);
    double most = bins[0].load;
    double room = MAX(level - bins[0].load, 0);
    for (uint32_t i = 0, bin = 0; i < count; i++) {
        if (loads[i] > light)
            continue;
        for (; room < loads[i] / 2 && bin + 1 < ranks; bin++)
            room += MAX(level - bins[bin + 1].load, 0);
        room -= loads[i];
        bins[bin].load += loads[i];
        most = MAX(most, bins[bin].load);
        if (owners)
            owners[i] = bins[bin].number;
    }
    free(heavy.items);
    free(bins);
    return total > 0 ? most * ranks / total - 1 : 0;
}

void cap_loads(float *loads, uint32_t count, uint32_t ranks) {
    const double total = sum(loads, count);
    float heaviest = 0;
    for (uint32_t i = 0; i < count; i++)
        heaviest = MAX(heaviest, loads[i]);
    if (heaviest <= total / ranks)
        return;
    const item_list sorted = sort_those_above(loads, count, 0);
    const float share = (float)fill_level(sorted.items, MIN(ranks, (uint32_t)sorted.count), total);
    for (uint32_t i = 0; i < count && share > 0; i++)
        loads[i] = MIN(loads[i], share);
    free(sorted.items);
}
