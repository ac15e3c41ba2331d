#include "verify/liveness.h"

enum { MAY_BE_TRAPPED, ESCAPES, ON_THE_WALK };

/* The first edge of an action that is sure to stay among the trapped states without the output, or NULL. */
static const uint32_t *staying_action(const struct graph *graph, const uint8_t *marks, uint32_t state) {
    const uint32_t *action = NULL;
    FOR_EACH_EDGE(edge, graph, state) {
        if ((*edge & EDGE_STARTS_ACTION) && action)
            break;
        if (*edge & EDGE_STARTS_ACTION)
            action = edge;
        if ((*edge & EDGE_WATCHED) || marks[edge_target(*edge)] == ESCAPES)
            action = NULL;
    }
    return action;
}

static bool escapes(const struct graph *graph, const uint8_t *marks, uint32_t state) {
    return state >= graph->expanded ||
           (graph->kinds.items[state] < STATE_DEADLOCK && !staying_action(graph, marks, state));
}

struct predecessors {
    uint32_t *firsts; /* by state, into `sources` */
    uint32_t *sources;
};

static struct predecessors reverse_edges(const struct graph *graph) {
    const struct predecessors reversed = {allocate_zeroed((size_t)graph_size(graph) + 1, sizeof(uint32_t)),
                                          allocate(graph->edges.count * sizeof(uint32_t))};
    for (size_t i = 0; i < graph->edges.count; i++)
        reversed.firsts[edge_target(graph->edges.items[i])]++;
    for (uint32_t state = 0; state < graph_size(graph); state++)
        reversed.firsts[state + 1] += reversed.firsts[state];
    for (uint32_t state = 0; state < graph->expanded; state++) {
        FOR_EACH_EDGE(edge, graph, state) {
            reversed.sources[--reversed.firsts[edge_target(*edge)]] = state;
        }
    }
    return reversed;
}

/* Leaves unmarked the greatest set of states in which Select can keep a run without the output. */
static void mark_escapes(const struct graph *graph, uint8_t *marks) {
    VECTOR(uint32_t) news = {0};
    for (uint32_t state = graph_size(graph); state-- > 0;) {
        if (escapes(graph, marks, state)) {
            marks[state] = ESCAPES;
            VECTOR_PUSH(news) = state;
        }
    }
    if (news.count < graph_size(graph)) {
        const struct predecessors reversed = reverse_edges(graph);
        for (size_t next = 0; next < news.count; next++) {
            const uint32_t state = news.items[next];
            for (uint32_t i = reversed.firsts[state]; i < reversed.firsts[state + 1]; i++) {
                const uint32_t source = reversed.sources[i];
                if (marks[source] != ESCAPES && escapes(graph, marks, source)) {
                    marks[source] = ESCAPES;
                    VECTOR_PUSH(news) = source;
                }
            }
        }
        free(reversed.firsts);
        free(reversed.sources);
    }
    free(news.items);
}

static void close_loop(struct walk *walk, size_t start, uint32_t state) {
    for (walk->loop = start; walk->states.items[walk->loop] != state;)
        walk->loop++;
    VECTOR_PUSH(walk->states) = state;
}

static void walk_round_trap(const struct graph *graph, uint8_t *marks, struct walk *walk) {
    const size_t start = walk->states.count - 1;
    walk->avoids_watched = true;
    for (const uint32_t *edge = NULL; (edge = staying_action(graph, marks, VECTOR_LAST(walk->states)));) {
        marks[VECTOR_LAST(walk->states)] = ON_THE_WALK;
        if (marks[edge_target(*edge)] == ON_THE_WALK) {
            close_loop(walk, start, edge_target(*edge));
            return;
        }
        VECTOR_PUSH(walk->states) = edge_target(*edge);
    }
}

bool find_trap(const struct graph *graph, struct walk *walk) {
    uint8_t *marks = allocate_zeroed(graph_size(graph), 1);
    mark_escapes(graph, marks);
    const uint8_t *trapped = memchr(marks, MAY_BE_TRAPPED, graph_size(graph));
    const bool found = trapped != NULL;
    if (found) {
        *walk = walk_to(graph, (uint32_t)(trapped - marks));
        walk_round_trap(graph, marks, walk);
    }
    free(marks);
    return found;
}

bool find_zero_time_cycle(const struct graph *graph, struct walk *walk) {
    struct search search = {graph, allocate(graph_size(graph))};
    for (uint32_t state = 0; state < graph_size(graph); state++)
        search.colours[state] =
            state < graph->expanded && graph->kinds.items[state] == STATE_INSTANT ? COLOUR_UNSEEN : COLOUR_OUTSIDE;
    uint32_t entry = NO_STATE;
    for (uint32_t root = 0; root < graph->expanded && entry == NO_STATE; root++)
        entry = search_from(&search, root);
    if (entry != NO_STATE) {
        *walk = walk_to(graph, entry);
        const size_t start = walk->states.count - 1;
        size_t frame = 0;
        while (search.stack.items[frame].state != entry)
            frame++;
        while (++frame < search.stack.count)
            VECTOR_PUSH(walk->states) = search.stack.items[frame].state;
        close_loop(walk, start, entry);
    }
    search_free(&search);
    return entry != NO_STATE;
}
