/* The pattern in which all ranks exchange data in a few stages, each rank sending one parcel in each.
 *
 * In the first stage a rank sends to the next rank, in the second to the one 2 places on, then 4 places on, and so
 * forth, counting round the end. Data for the rank 5 places on goes 1 place, waits out a stage, and goes 4 more. This
 * is Bruck's all-to-all algorithm, which serves any number of ranks.
 *
 * Where nodes hold several ranks, the ranks form a grid, and the pattern runs first along its rows and then along its
 * columns. One of the two stays inside the nodes, so only the other's stages use the network. */
#pragma once

#include "base/memory.h"

enum { MOST_STAGES = 33 };

struct stage {
    uint32_t neighbour;   /* the rank that it sends to */
    uint32_t span;        /* how many places on that is */
    uint32_t line_length; /* of the row or column that it runs along */
};

struct butterfly {
    uint32_t rank, row_length;
    uint32_t stage_count, row_stages;
    struct stage stages[MOST_STAGES];
};

struct butterfly butterfly_plan(uint32_t rank, uint32_t ranks, uint32_t row_length);
/* The stage in which data for another rank leaves this one. It leaves the next rank in a later stage. */
uint32_t butterfly_stage_toward(const struct butterfly *butterfly, uint32_t to);
