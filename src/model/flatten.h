/* Follows every path of couplings from an atomic's output port to the atomics that receive it. */
#pragma once

#include "model/couplings.h"
#include "model/cursor.h"

/* One path. It carries what is sent on the slots from `first_slot` to before `end_slot`; a plain port has slot 0.
 * The receiver and its slot are those for `first_slot`, and move by the steps for each further slot. */
struct coupling_path {
    uint32_t first_slot, end_slot;
    uint32_t place, place_step;
    uint32_t port;
    uint32_t slot, slot_step;
    float traffic; /* the product of the couplings' hints */
    wd_time delay;
};

struct flattener {
    struct cursor cursor; /* seek the sender first */
    VECTOR(struct coupling_path) paths;
    VECTOR(struct coupling_path) exits; /* the paths that end at the root's outputs */
    VECTOR(struct path_end) open_ends;
    bytes problem; /* a wiring function's mistake */
};

struct flattener flattener_new(const struct model *model);
void flattener_free(struct flattener *flattener);
/* Fills `paths` and `exits`, in no particular order. False if there is a `problem`. */
bool flatten_port(struct flattener *flattener, uint32_t port);
/* The same from one slot of an input of the root, or from all its slots if that is ANY_SLOT. */
bool flatten_root_input(struct flattener *flattener, uint32_t port, int64_t slot);
/* For qsort: the order of delivery. */
int coupling_paths_compare(const void *left, const void *right);
