#include "partition/graph.h"

#include "base/hash.h"

enum { SHORT_ROW = 16 };

/* A coupling that a profile saw nothing on may still wake. Together, couplings count for this much of its messages. */
static const double DECLARED_SHARE = 0.02;

static struct graph graph_new(uint32_t vertices, size_t edges, bool has_classes) {
    return (struct graph){vertices,
                          allocate_zeroed(vertices, sizeof(float)),
                          allocate_zeroed((size_t)vertices + 2, sizeof(uint32_t)),
                          allocate_hot(edges * sizeof(uint32_t)),
                          allocate_hot(edges * sizeof(uint32_t)),
                          has_classes ? allocate_hot(edges) : NULL};
}

void graph_release(struct graph *graph) {
    free(graph->loads);
    free(graph->first);
    free(graph->neighbours);
    free(graph->costs);
    free(graph->classes);
}

/* From counts at [key + 2] to starts at [key + 1], which filling then moves to their final values. */
static void accumulate(uint32_t *first, uint32_t keys) {
    for (uint32_t key = 0; key < keys; key++)
        first[key + 2] += first[key + 1];
}

struct buckets buckets_sort(const uint32_t *keys, uint32_t items, uint32_t key_count) {
    const struct buckets buckets = {allocate(items * sizeof(uint32_t)),
                                    allocate_zeroed((size_t)key_count + 2, sizeof(uint32_t))};
    for (uint32_t item = 0; item < items; item++)
        buckets.first[keys[item] + 2]++;
    accumulate(buckets.first, key_count);
    for (uint32_t item = 0; item < items; item++)
        buckets.items[buckets.first[keys[item] + 1]++] = item;
    return buckets;
}

void buckets_free(struct buckets *buckets) {
    free(buckets->items);
    free(buckets->first);
}

/* Where the row from `start` to before `end` has the neighbour, or else `end`. `seen` remembers it for long rows. */
static uint32_t find_edge(const struct graph *graph, uint32_t start, uint32_t end, uint32_t neighbour, uint32_t *seen) {
    if (!seen) {
        while (start < end && graph->neighbours[start] != neighbour)
            start++;
        return start;
    }
    if (seen[neighbour] < start || seen[neighbour] >= end || graph->neighbours[seen[neighbour]] != neighbour)
        seen[neighbour] = end;
    return seen[neighbour];
}

static void merge_parallel_edges(struct graph *graph) {
    uint32_t *seen = allocate_zeroed(graph->vertices, sizeof *seen);
    uint32_t kept = 0;
    for (uint32_t vertex = 0, edge = 0; vertex < graph->vertices; vertex++) {
        const uint32_t start = kept;
        const uint32_t end = graph->first[vertex + 1];
        for (const bool is_short = end - edge <= SHORT_ROW; edge < end; edge++) {
            const uint32_t at = find_edge(graph, start, kept, graph->neighbours[edge], is_short ? NULL : seen);
            const bool is_new = at == kept;
            graph->neighbours[at] = graph->neighbours[edge];
            graph->costs[at] = graph->costs[edge] + (is_new ? 0 : graph->costs[at]);
            graph->classes[at] = is_new ? graph->classes[edge] : MIN(graph->classes[edge], graph->classes[at]);
            kept += is_new;
        }
        graph->first[vertex + 1] = kept;
    }
    free(seen);
}

static void add_edge(struct graph *graph, uint32_t from, uint32_t to, uint32_t cost, uint8_t class) {
    const uint32_t edge = graph->first[from + 1]++;
    graph->neighbours[edge] = to;
    graph->costs[edge] = cost;
    graph->classes[edge] = class;
}

static link_list sample_fans(const struct workload *workload) {
    const struct fan *fans = workload->fans.items;
    const double share = workload_sampled_share(workload);
    link_list samples = {0};
    for (size_t i = 0; i < workload->fans.count; i++) {
        const uint64_t width = fans[i].receivers;
        if (fans[i].first.is_diffuse)
            continue;
        const uint64_t count = MIN(width, 1 + (uint64_t)((double)width * share));
        for (uint64_t sample = 0; sample < count; sample++) {
            struct link link = fans[i].first;
            link.to += (uint32_t)((sample * width + hash_mix(i, sample) % width) / count) * fans[i].step;
            link.traffic *= (float)width / (float)count;
            VECTOR_PUSH(samples) = link;
        }
    }
    return samples;
}

static double sum_costs(const struct workload *workload, const link_list *links) {
    double total = 0;
    for (size_t i = 0; i < links->count; i++)
        total += links->items[i].from == links->items[i].to ? 0 : workload_cut_cost(workload, &links->items[i]);
    return total;
}

static bool is_edge(const struct link *link) {
    return link->from != link->to && !link->is_diffuse;
}

static void add_links(struct graph *graph, const struct workload *workload, const link_list *links, double scale,
                      bool backward) {
    for (size_t i = 0; i < links->count; i++) {
        const struct link *link = &links->items[i];
        if (is_edge(link))
            add_edge(graph, backward ? link->to : link->from, backward ? link->from : link->to,
                     whole_weight(scale * workload_cut_cost(workload, link)), (uint8_t)delay_class(link->delay));
    }
}

struct graph graph_of_workload(const struct workload *workload) {
    const link_list samples = sample_fans(workload);
    const link_list *lists[] = {&workload->declared, &samples, &workload->measured};
    struct graph graph =
        graph_new(workload->model->root->atomics, 2 * (lists[0]->count + lists[1]->count + lists[2]->count), true);
    copy_bytes(graph.loads, workload->loads, graph.vertices * sizeof *graph.loads);
    for (size_t list = 0; list < LENGTH(lists); list++) {
        for (size_t i = 0; i < lists[list]->count; i++) {
            const struct link *link = &lists[list]->items[i];
            graph.first[link->from + 2] += is_edge(link);
            graph.first[link->to + 2] += is_edge(link);
        }
    }
    accumulate(graph.first, graph.vertices);
    const double measured = 2 * sum_costs(workload, &workload->measured);
    const double declared = 2 * (sum_costs(workload, &workload->declared) + sum_costs(workload, &samples));
    const double share = measured > 0 && declared > 0 ? DECLARED_SHARE * measured / declared : 1;
    const double scale = weight_scale(measured + share * declared, graph.first[graph.vertices + 1]);
    for (int backward = 0; backward < 2; backward++)
        for (size_t list = 0; list < LENGTH(lists); list++)
            add_links(&graph, workload, lists[list], lists[list] == &workload->measured ? scale : scale * share,
                      backward);
    free(samples.items);
    merge_parallel_edges(&graph);
    return graph;
}

struct graph graph_contract(const struct graph *graph, const uint32_t *groups, uint32_t count) {
    struct graph coarse = graph_new(count, graph_edges(graph), true);
    struct buckets members = buckets_sort(groups, graph->vertices, count);
    for (uint32_t group = 0; group < count; group++) {
        double load = 0;
        coarse.first[group + 1] = coarse.first[group];
        for (uint32_t i = members.first[group]; i < members.first[group + 1]; i++) {
            const uint32_t vertex = members.items[i];
            load += graph->loads[vertex];
            for (uint32_t edge = graph->first[vertex]; edge < graph->first[vertex + 1]; edge++)
                if (groups[graph->neighbours[edge]] != group)
                    add_edge(&coarse, group, groups[graph->neighbours[edge]], graph->costs[edge], graph->classes[edge]);
        }
        coarse.loads[group] = (float)load;
    }
    buckets_free(&members);
    merge_parallel_edges(&coarse);
    return coarse;
}

struct graph graph_induce(const struct graph *graph, const uint32_t *members, uint32_t count, uint32_t *scratch) {
    size_t most_edges = 0;
    for (uint32_t i = 0; i < count; i++) {
        scratch[members[i]] = i;
        most_edges += graph->first[members[i] + 1] - graph->first[members[i]];
    }
    struct graph part = graph_new(count, most_edges, false);
    for (uint32_t i = 0, kept = 0; i < count; i++) {
        for (uint32_t edge = graph->first[members[i]]; edge < graph->first[members[i] + 1]; edge++) {
            part.neighbours[kept] = scratch[graph->neighbours[edge]];
            part.costs[kept] = graph->costs[edge];
            kept += part.neighbours[kept] != NO_VERTEX;
        }
        part.loads[i] = graph->loads[members[i]];
        part.first[i + 1] = kept;
    }
    for (uint32_t i = 0; i < count; i++)
        scratch[members[i]] = NO_VERTEX;
    return part;
}
