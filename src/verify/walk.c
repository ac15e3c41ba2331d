#include "verify/walk.h"

struct walk walk_to(const struct graph *graph, uint32_t state) {
    struct walk walk = {.loop = NO_LOOP};
    for (uint32_t at = state; at != NO_STATE; at = graph->parents.items[at])
        VECTOR_PUSH(walk.states) = at;
    for (size_t i = 0; i < walk.states.count / 2; i++) {
        const uint32_t swapped = walk.states.items[i];
        walk.states.items[i] = walk.states.items[walk.states.count - 1 - i];
        walk.states.items[walk.states.count - 1 - i] = swapped;
    }
    return walk;
}

static void enter(struct search *search, uint32_t state) {
    if (search->colours[state] != COLOUR_UNSEEN)
        return;
    search->colours[state] = COLOUR_OPEN;
    VECTOR_PUSH(search->stack) = (struct search_frame){state, 0};
}

uint32_t search_from(struct search *search, uint32_t root) {
    for (enter(search, root); search->stack.count > 0;) {
        struct search_frame *top = &VECTOR_LAST(search->stack);
        const uint32_t *edge = graph_edges(search->graph, top->state) + top->next_edge++;
        if (edge == graph_edges(search->graph, top->state + 1)) {
            search->colours[top->state] = COLOUR_FINISHED;
            if (search->finish)
                search->finish(search, top->state);
            search->stack.count--;
        } else if (search->colours[edge_target(*edge)] == COLOUR_OPEN) {
            return edge_target(*edge);
        } else {
            enter(search, edge_target(*edge));
        }
    }
    return NO_STATE;
}

void search_free(struct search *search) {
    free(search->colours);
    free(search->stack.items);
}
