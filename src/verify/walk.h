/* Ways through the graph, and searches that need no recursion. */
#pragma once

#include "verify/graph.h"

#define NO_LOOP SIZE_MAX

/* Consecutive states, from an initial one. */
struct walk {
    VECTOR(uint32_t) states;
    size_t loop;          /* where the last state first occurs, if the walk is to go round for ever */
    bool ends_in_failure; /* with one more step, or with an init if there are no states */
    bool avoids_watched;  /* in its loop */
};

/* A shortest one; an empty one for NO_STATE. */
struct walk walk_to(const struct graph *graph, uint32_t state);

enum colour { COLOUR_UNSEEN, COLOUR_OUTSIDE, COLOUR_OPEN, COLOUR_FINISHED };

struct search_frame {
    uint32_t state, next_edge;
};

struct search {
    const struct graph *graph;
    uint8_t *colours; /* by state */
    VECTOR(struct search_frame) stack;
    void (*finish)(struct search *search, uint32_t state); /* after all its successors; may be NULL */
};

/* Depth first, through unseen states. Returns NO_STATE, or a state on the stack to which the top one leads. */
uint32_t search_from(struct search *search, uint32_t root);
void search_free(struct search *search);
