/* The graph's basic loops: the cycles that pass through no state twice. */
#pragma once

#include "verify/graph.h"

/* Loops are sought among this many states, those nearest the start. */
enum { LOOP_STATES = 10000 };

struct loop {
    size_t first, count; /* in `states` */
    wd_time duration;    /* in quanta */
};

struct loops {
    VECTOR(struct loop) list;
    VECTOR(uint32_t) states;
    bool are_all;
};

struct loops find_loops(const struct graph *graph, size_t most);
void loops_free(struct loops *loops);
