/* Johnson's algorithm: a state stays blocked for as long as every way from it back to the start crosses the path. */
#include "verify/loops.h"

typedef VECTOR(uint32_t) state_list;

struct loop_state {
    state_list successors; /* each once */
    state_list waiting;    /* blocked until this one is not */
    bool blocked;
    bool closes_loops; /* a state that is no earlier leads to it */
};

struct path_frame {
    uint32_t state, next;
    bool found;
};

struct loop_search {
    const struct graph *graph;
    struct loop_state *states;
    uint32_t count;
    VECTOR(struct path_frame) path;
    state_list freed;
    struct composed scratch;
    struct loops loops;
    size_t most;
};

static void list_successors(struct loop_search *search) {
    uint32_t *listed_by = allocate_zeroed(search->count, sizeof *listed_by);
    for (uint32_t state = 0; state < search->count; state++) {
        FOR_EACH_EDGE(edge, search->graph, state) {
            const uint32_t target = edge_target(*edge);
            if (target >= search->count || listed_by[target] == state + 1)
                continue;
            listed_by[target] = state + 1;
            VECTOR_PUSH(search->states[state].successors) = target;
            search->states[target].closes_loops |= state >= target;
        }
    }
    free(listed_by);
}

static void unblock(struct loop_search *search, uint32_t first) {
    for (VECTOR_PUSH(search->freed) = first; search->freed.count > 0;) {
        struct loop_state *state = &search->states[search->freed.items[--search->freed.count]];
        while (state->blocked && state->waiting.count > 0)
            VECTOR_PUSH(search->freed) = state->waiting.items[--state->waiting.count];
        state->blocked = false;
    }
}

static void leave(struct loop_search *search) {
    const struct path_frame frame = search->path.items[--search->path.count];
    const state_list *successors = &search->states[frame.state].successors;
    if (frame.found)
        unblock(search, frame.state);
    if (frame.found && search->path.count > 0)
        VECTOR_LAST(search->path).found = true;
    for (size_t i = 0; !frame.found && i < successors->count; i++)
        VECTOR_PUSH(search->states[successors->items[i]].waiting) = frame.state;
}

static void enter(struct loop_search *search, uint32_t state) {
    search->states[state].blocked = true;
    VECTOR_PUSH(search->path) = (struct path_frame){state};
}

static void add_loop(struct loop_search *search) {
    struct loop loop = {search->loops.states.count, search->path.count};
    for (size_t i = 0; i < search->path.count; i++) {
        const uint32_t state = search->path.items[i].state;
        VECTOR_PUSH(search->loops.states) = state;
        loop.duration = ticks_add(loop.duration, graph_sojourn(search->graph, state, &search->scratch));
    }
    VECTOR_PUSH(search->loops.list) = loop;
}

/* Lists the loops whose earliest state is `start`. False at one loop too many. */
static bool search_from(struct loop_search *search, uint32_t start) {
    for (uint32_t state = 0; state < search->count; state++) {
        search->states[state].blocked = state < start;
        search->states[state].waiting.count = 0;
    }
    for (enter(search, start); search->path.count > 0;) {
        struct path_frame *top = &VECTOR_LAST(search->path);
        const state_list *successors = &search->states[top->state].successors;
        if (top->next == successors->count) {
            leave(search);
            continue;
        }
        const uint32_t target = successors->items[top->next++];
        if (target == start && search->loops.list.count == search->most)
            return false;
        if (target == start) {
            top->found = true;
            add_loop(search);
        } else if (!search->states[target].blocked) {
            enter(search, target);
        }
    }
    return true;
}

struct loops find_loops(const struct graph *graph, size_t most) {
    struct loop_search search = {.graph = graph,
                                 .count = MIN(graph_size(graph), LOOP_STATES),
                                 .scratch = composed_new(graph->system),
                                 .most = most};
    search.states = allocate_zeroed(search.count, sizeof *search.states);
    list_successors(&search);
    bool has_room = true;
    for (uint32_t start = 0; start < search.count && has_room; start++)
        has_room = !search.states[start].closes_loops || search_from(&search, start);
    search.loops.are_all = has_room && graph->end == GRAPH_COMPLETE && search.count == graph_size(graph);
    for (uint32_t state = 0; state < search.count; state++) {
        free(search.states[state].successors.items);
        free(search.states[state].waiting.items);
    }
    free(search.states);
    free(search.path.items);
    free(search.freed.items);
    composed_free(&search.scratch);
    return search.loops;
}

void loops_free(struct loops *loops) {
    free(loops->list.items);
    free(loops->states.items);
}
