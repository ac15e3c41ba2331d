/* A grid as its cells see it: the parameters of their atomic type. */
#pragma once

#include <warpdevs/cells.h>

enum { PORT_NEIGHBOUR, PORT_IN };

/* A cell's atomic keeps, one after another: its neighbours' published states, its own published state unless it is its
 * own neighbour, its latest state, and then what waits to be published. That is a flag under an inertial delay, and a
 * wd_array under a transport delay. */
struct layout {
    size_t published, latest, waiting, size;
    const uint32_t *neighbour_of_wire; /* whose state comes on each wire */
    const size_t *latches;             /* and where it goes */
    size_t wire_count;
};

struct space {
    wd_cell_type type;
    wd_grid grid; /* with a listed neighbourhood, its weights and an origin */
    struct layout layout;
    wd_lockstep lockstep;
    /* Publishing is no cause to apply the rule. That is so in a scenario where a cell is not its own neighbour. */
    bool waits_for_neighbours;
    bool has_many_configs; /* in its scenario; or else the grid's parameters serve every cell */
    uint32_t last_index;
    uint64_t random_key;
    const wd_table *history, *final_states; /* or NULL */
};

/* Fills in the type's functions, and the space's `lockstep`. */
void cell_define(wd_atomic *atomic, struct space *space);
