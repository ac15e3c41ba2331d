/* Autonomous systems and their business relationships, in one block of memory with no pointers. */
#pragma once

#include <warpdevs/input.h>

/* What a neighbour is to an AS, from the most preferred source of routes to the least. */
enum relation { CUSTOMER, PEER, PROVIDER, RELATIONS };

struct as {
    uint32_t number;
    uint32_t first_session;   /* in the graph's list */
    uint32_t ends[RELATIONS]; /* its own sessions are ordered by relation, then by the neighbour's number */
};

/* One end of a link. */
struct session {
    uint32_t neighbour; /* a position in `ases` */
    uint32_t reverse;   /* among the neighbour's own sessions */
};

struct as_graph {
    uint32_t as_count, link_count;
    struct as ases[]; /* by number; the sessions follow */
};

struct as_link {
    uint32_t ends[2];       /* AS numbers */
    enum relation relation; /* what the second is to the first */
    uint32_t line;
};

/* For loaders: these return a malloc'd graph of `size` bytes. Building reorders the links and drops repeats. */
struct as_graph *as_graph_build(wd_reader *source, struct as_link *links, size_t count, size_t *size);
struct as_graph *as_graph_read_caida(wd_reader *input, size_t *size);
struct as_graph *as_graph_synthesize(wd_reader *source, uint32_t as_count, size_t *size);

/* NULL if there is none. */
const struct as *as_graph_find(const struct as_graph *graph, uint32_t number);

static inline const struct session *as_sessions(const struct as_graph *graph, const struct as *as) {
    return (const struct session *)(graph->ases + graph->as_count) + as->first_session;
}

static inline uint32_t as_degree(const struct as *as) {
    return as->ends[PROVIDER];
}

static inline enum relation as_relation(const struct as *as, uint32_t session) {
    return session < as->ends[CUSTOMER] ? CUSTOMER : session < as->ends[PEER] ? PEER : PROVIDER;
}
