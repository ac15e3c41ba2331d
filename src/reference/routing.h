/* Passes an output from coordinator to coordinator, along every path of couplings. */
#pragma once

#include "reference/hierarchy.h"

struct receiver {
    uint32_t place, port, slot;
    wd_time delay; /* of the whole path; WD_NEVER if that overflows */
};

/* Zero is ready for use. */
struct router {
    VECTOR(struct receiver) receivers;
    VECTOR(struct hop) hops;
    bytes problem; /* a wiring function's mistake */
};

/* Fills `receivers`, in the order of delivery. False if there is a `problem`. */
bool router_route(struct router *router, const struct processor *sender, uint32_t port, uint32_t slot);
void router_free(struct router *router);
