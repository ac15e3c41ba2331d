#include "partition/streaming.h"

enum { PASSES = 2 };

static const double IMBALANCE = 0.02;

struct stream {
    const struct graph *graph;
    uint32_t ranks;
    uint32_t *owners; /* NO_VERTEX before the first pass has come to it */
    double capacity;
    double *loads; /* by rank, in this pass */
    double *pulls; /* by rank: the cost of the present vertex's edges to it */
    uint32_t *pulling;
    uint32_t light_rank;
};

/* One that has less than the mean so far. Looking for the very lightest would take a pass over all ranks. */
static uint32_t next_light_rank(struct stream *stream, double load_so_far) {
    for (uint32_t tries = 0; tries < stream->ranks; tries++) {
        stream->light_rank = (stream->light_rank + 1) % stream->ranks;
        if (stream->loads[stream->light_rank] * stream->ranks <= load_so_far)
            break;
    }
    return stream->light_rank;
}

/* The rank that its neighbours pull it to most, where the pull counts for less as a rank fills up. */
static uint32_t choose_rank(struct stream *stream, uint32_t vertex, double load_so_far) {
    const struct graph *graph = stream->graph;
    uint32_t count = 0;
    for (uint32_t edge = graph->first[vertex]; edge < graph->first[vertex + 1]; edge++) {
        const uint32_t rank = stream->owners[graph->neighbours[edge]];
        if (rank == NO_VERTEX)
            continue;
        if (stream->pulls[rank] == 0)
            stream->pulling[count++] = rank;
        stream->pulls[rank] += graph->costs[edge];
    }
    uint32_t best = NO_VERTEX;
    double strongest = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t rank = stream->pulling[i];
        const double pull = stream->pulls[rank] * (stream->capacity - stream->loads[rank] - graph->loads[vertex]);
        stream->pulls[rank] = 0;
        if (pull > strongest) {
            strongest = pull;
            best = rank;
        }
    }
    return best != NO_VERTEX ? best : next_light_rank(stream, load_so_far);
}

uint32_t *streaming_compute(const struct graph *graph, uint32_t ranks) {
    double total = 0;
    for (uint32_t vertex = 0; vertex < graph->vertices; vertex++)
        total += graph->loads[vertex];
    const size_t size = graph->vertices * sizeof(uint32_t);
    struct stream stream = {.graph = graph,
                            .ranks = ranks,
                            .owners = memset(allocate(size), 0xff, size),
                            .capacity = (1 + IMBALANCE) * total / ranks,
                            .loads = allocate(ranks * sizeof(double)),
                            .pulls = allocate_zeroed(ranks, sizeof(double)),
                            .pulling = allocate(ranks * sizeof(uint32_t))};
    for (int pass = 0; pass < PASSES; pass++) {
        memset(stream.loads, 0, ranks * sizeof(double));
        double load_so_far = 0;
        for (uint32_t vertex = 0; vertex < graph->vertices; vertex++) {
            stream.owners[vertex] = choose_rank(&stream, vertex, load_so_far);
            stream.loads[stream.owners[vertex]] += graph->loads[vertex];
            load_so_far += graph->loads[vertex];
        }
    }
    free(stream.loads);
    free(stream.pulls);
    free(stream.pulling);
    return stream.owners;
}
