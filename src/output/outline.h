/* A coupled model without its indices: which ports are joined, and which children are as good as an array. */
#pragma once

#include "base/table.h"
#include "model/model.h"

/* All the couplings and wires between two ports. */
struct bundle {
    uint32_t from, from_port, to, to_port; /* components, or OWN */
    uint64_t wires;                        /* of wiring functions */
    bool is_delayed;
};

struct outline {
    VECTOR(struct bundle) bundles; /* between the first of each set of twins */
    /* By component. Twins have one type and size, and names that differ only in a number. A small model has none. */
    struct twins {
        uint32_t first, last, count; /* the other two only in the first */
    } * twins;
    uint64_t likeness; /* equal for coupled models that would be drawn alike */
};

/* One for each of the model's `hierarchy`. `positions` gets each coupled model's position there, plus one. */
struct outline *outlines_new(const struct model *model, struct table *positions);
void outlines_free(const struct model *model, struct outline *outlines);
