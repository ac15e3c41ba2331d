/* The atomics of a network. Both have a port array `in` and a port array `out`, indexed alike. */
#pragma once

#include "network/fabric.h"

/* The parameters of an array of switches or of hosts. */
struct node_array {
    const struct fabric *fabric;
    const uint32_t *nodes; /* by element */
};

extern const wd_atomic switch_type;
extern const wd_atomic host_type;

/* A switch's whole state, and a part of a host's. */
struct forwarder {
    uint32_t node, first_port;
    wd_array transmitters;
    int64_t arrivals;
};

extern const wd_table links_table;

static inline const struct fabric *fabric_of(const wd_context *ctx) {
    return ((const struct node_array *)wd_parameters(ctx))->fabric;
}

void forwarder_init(wd_context *ctx, void *state);
/* Passes the packet on, unless its path ends here: then it returns true. */
bool forwarder_receive(wd_context *ctx, struct forwarder *forwarder, const wd_message *input, struct packet *packet);
/* Sends the packet on its next step. */
void forwarder_send(wd_context *ctx, struct forwarder *forwarder, struct packet *packet);
void forwarder_report(wd_context *ctx, const void *state);
