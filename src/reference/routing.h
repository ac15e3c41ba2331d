/* Passes an output from coordinator to coordinator, along every path of couplings. */
#pragma once

#include "reference/hierarchy.h"
#include "runtime/context.h"

struct receiver {
    uint32_t place, port, slot;
    wd_time delay; /* of the whole path; WD_NEVER if that overflows */
};

/* An output port that a message passed: the sender's, or that of a coupled model around it. */
struct departure {
    const struct processor *from;
    uint32_t port, slot;
};

/* Zero is ready for use. */
struct router {
    VECTOR(struct receiver) receivers;
    VECTOR(struct departure) departures;
    VECTOR(struct hop) hops;
    VECTOR(struct filed_coupling) couplings;
    struct table sources; /* of the couplings: each leads to one, as a position from 1 */
    bytes problem;        /* a wiring function's mistake */
};

/* Fills `receivers`, in the order of delivery, for an output of the running atomic. A bad address fails it. */
void router_route(struct router *router, const struct hierarchy *hierarchy, wd_context *ctx, const wd_message *output);
void router_free(struct router *router);
