/* The atomics of a network. Both have a port array `in` and a port array `out`, indexed alike. */
#pragma once

#include "network/link_rows.h"

/* The parameters of an array of switches or of hosts. */
struct node_array {
    const struct fabric *fabric;
    const uint32_t *nodes; /* by element */
    const float *traffic;  /* by port: the packets that it will send, relative to the mean */
};

/* An atomic's `load`, by the packets that will arrive at the node. */
double node_load(const void *parameters, uint32_t index);

extern const wd_atomic switch_type;
extern const wd_atomic host_type;
extern const wd_atomic waiting_host_type; /* for flows that wait for flows */

/* A switch's whole state, and a part of a host's. */
struct forwarder {
    uint32_t node, first_port;
    wd_array transmitters;
    int64_t arrivals;
};

static inline const struct fabric *fabric_of(const wd_context *ctx) {
    return ((const struct node_array *)wd_parameters(ctx))->fabric;
}

/* Each item of `transmitters` takes `port_size` bytes, and starts with the transmitter. */
void forwarder_init(wd_context *ctx, struct forwarder *forwarder, size_t port_size);
/* Passes the packet on, unless its path ends here: then it returns true. */
bool forwarder_receive(wd_context *ctx, struct forwarder *forwarder, const wd_message *input, struct packet *packet);
void forwarder_report(wd_context *ctx, const void *state);

/* The position in `transmitters` of the port that a path takes at this step. */
static inline uint32_t forwarder_port(const struct fabric *fabric, const struct forwarder *forwarder, uint32_t step) {
    return fabric->paths[step] - forwarder->first_port;
}

/* Sends the packet on its next step, through the transmitter of that step's port. */
static inline void forwarder_send(wd_context *ctx, const struct fabric *fabric, const struct forwarder *forwarder,
                                  struct transmitter *transmitter, const struct queue_options *queue,
                                  struct packet *packet) {
    const uint32_t number = fabric->paths[packet->step++];
    const struct port *port = &fabric->ports[number];
    const wd_time until_sent = transmitter_send(ctx, transmitter, &port->line, queue, packet);
    if (until_sent != WD_NEVER)
        packet_send(ctx, number - forwarder->first_port, until_sent - port->least_time, packet);
}
