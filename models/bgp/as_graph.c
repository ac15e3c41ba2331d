/* From a list of links, in any order, to each AS's sessions. */
#include "bgp/as_graph.h"

#include <stdlib.h>
#include <string.h>

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

static enum relation opposite(enum relation relation) {
    return (enum relation)(PROVIDER - relation);
}

/* A stable radix sort. Its passes are even in number, so the result is back in `links`. */
static void sort_by_end(struct as_link *links, struct as_link *spare, size_t count, int end) {
    for (int shift = 0; shift < 32; shift += DIGIT_BITS) {
        size_t starts[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(links[i].ends[end] >> shift) % DIGITS + 1]++;
        for (int digit = 0; digit < DIGITS; digit++)
            starts[digit + 1] += starts[digit];
        for (size_t i = 0; i < count; i++)
            spare[starts[(links[i].ends[end] >> shift) % DIGITS]++] = links[i];
        struct as_link *sorted = spare;
        spare = links;
        links = sorted;
    }
}

/* Also compares structs that start with a number. */
static int compare_numbers(const void *a, const void *b) {
    return (*(const uint32_t *)a > *(const uint32_t *)b) - (*(const uint32_t *)a < *(const uint32_t *)b);
}

struct numbers {
    uint32_t *items;
    size_t count;
};

static void add_unless_last(struct numbers *numbers, uint32_t number) {
    if (numbers->count == 0 || numbers->items[numbers->count - 1] != number)
        numbers->items[numbers->count++] = number;
}

/* Sorts the links by their lower end and then their higher one. Returns the AS numbers in order. */
static struct numbers sort_links(wd_builder *builder, struct as_link *links, size_t count) {
    for (struct as_link *link = links; link < links + count; link++)
        if (link->ends[0] > link->ends[1])
            *link = (struct as_link){{link->ends[1], link->ends[0]}, opposite(link->relation), link->line};
    struct as_link *spare = wd_scratch(builder, NULL, count, sizeof *spare);
    struct numbers seen = {wd_scratch(builder, NULL, 2 * count, sizeof(uint32_t))};
    for (int end = 1; end >= 0; end--) {
        sort_by_end(links, spare, count, end);
        for (size_t i = 0; i < count; i++)
            add_unless_last(&seen, links[i].ends[end]);
    }
    qsort(seen.items, seen.count, sizeof *seen.items, compare_numbers);
    struct numbers distinct = {seen.items};
    for (size_t i = 0; i < seen.count; i++)
        add_unless_last(&distinct, seen.items[i]);
    return distinct;
}

static size_t drop_repeats(wd_reader *source, struct as_link *sorted, size_t count) {
    size_t kept = 1;
    for (const struct as_link *link = sorted + 1; link < sorted + count; link++) {
        const struct as_link *last = &sorted[kept - 1];
        if (memcmp(last->ends, link->ends, sizeof link->ends) != 0) {
            sorted[kept++] = *link;
        } else if (last->relation != link->relation) {
            source->line = link->line;
            wd_reader_refuse(source, "AS %u and AS %u have another relationship on line %u", link->ends[0],
                             link->ends[1], last->line);
        }
    }
    return kept;
}

/* Finds an AS by its number in a step or two. A binary search for both ends of every link would take longer than all
 * the rest of the building. */
struct directory {
    uint32_t *slots; /* each a position in the graph plus one, or 0 if it is free */
    int bits;
};

static uint32_t *directory_slot(const struct directory *directory, const struct as_graph *graph, uint32_t number) {
    const size_t mask = ((size_t)1 << directory->bits) - 1;
    size_t slot = (size_t)(number * UINT64_C(0x9e3779b97f4a7c15) >> (64 - directory->bits));
    while (directory->slots[slot] != 0 && graph->ases[directory->slots[slot] - 1].number != number)
        slot = (slot + 1) & mask;
    return &directory->slots[slot];
}

static struct directory directory_of(wd_builder *builder, const struct as_graph *graph) {
    struct directory directory = {.bits = 1};
    while ((size_t)1 << directory.bits < 2 * (size_t)graph->as_count)
        directory.bits++;
    directory.slots = wd_scratch(builder, NULL, (size_t)1 << directory.bits, sizeof *directory.slots);
    for (uint32_t position = 0; position < graph->as_count; position++)
        *directory_slot(&directory, graph, graph->ases[position].number) = position + 1;
    return directory;
}

/* Leaves positions in place of the links' AS numbers, and each relation's first session in place of its end. */
static void count_sessions(wd_builder *builder, struct as_graph *graph, struct as_link *links) {
    const struct directory directory = directory_of(builder, graph);
    for (struct as_link *link = links; link < links + graph->link_count; link++) {
        for (int end = 0; end < 2; end++)
            link->ends[end] = *directory_slot(&directory, graph, link->ends[end]) - 1;
        graph->ases[link->ends[0]].ends[link->relation]++;
        graph->ases[link->ends[1]].ends[opposite(link->relation)]++;
    }
    uint32_t total = 0;
    for (struct as *as = graph->ases; as < graph->ases + graph->as_count; as++) {
        as->first_session = total;
        for (int relation = 0; relation < RELATIONS; relation++) {
            const uint32_t count = as->ends[relation];
            as->ends[relation] = total - as->first_session;
            total += count;
        }
    }
}

/* The links' order gives every AS its neighbours by rising number. */
static void fill_sessions(struct as_graph *graph, const struct as_link *links) {
    struct session *sessions = (struct session *)(graph->ases + graph->as_count);
    for (const struct as_link *link = links; link < links + graph->link_count; link++) {
        struct as *low = &graph->ases[link->ends[0]];
        struct as *high = &graph->ases[link->ends[1]];
        const uint32_t at_low = low->ends[link->relation]++;
        const uint32_t at_high = high->ends[opposite(link->relation)]++;
        sessions[low->first_session + at_low] = (struct session){link->ends[1], at_high};
        sessions[high->first_session + at_high] = (struct session){link->ends[0], at_low};
    }
}

struct as_graph *as_graph_build(wd_reader *source, struct as_link *links, size_t count, size_t *size) {
    source->line = 0;
    if (count == 0)
        wd_reader_refuse(source, "it holds no links");
    const struct numbers numbers = sort_links(source->builder, links, count);
    count = drop_repeats(source, links, count);
    *size = sizeof(struct as_graph) + numbers.count * sizeof(struct as) + 2 * count * sizeof(struct session);
    struct as_graph *graph = calloc(1, *size);
    if (!graph)
        wd_reader_refuse(source, "out of memory");
    graph->as_count = (uint32_t)numbers.count;
    graph->link_count = (uint32_t)count;
    for (size_t i = 0; i < numbers.count; i++)
        graph->ases[i].number = numbers.items[i];
    count_sessions(source->builder, graph, links);
    fill_sessions(graph, links);
    return graph;
}

const struct as *as_graph_find(const struct as_graph *graph, uint32_t number) {
    return bsearch(&number, graph->ases, graph->as_count, sizeof *graph->ases, compare_numbers);
}
