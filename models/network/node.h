/* The atomics of a network. Both have a port array `in` and a port array `out`, indexed alike. */
#pragma once

#include "network/link_rows.h"
#include "network/routes/route.h"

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
    wd_array transmitters; /* by port; unless the fabric is plain, one more item may follow: see switch.c */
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

/* For an atomic whose state starts with its forwarder. */
extern const wd_series forwarder_series;

/* ---- Sending. A port is a position in `transmitters`. ---- */

/* The parts of the functions below that a plain fabric does without. */
uint32_t forwarder_choose_first_port(wd_context *ctx, struct forwarder *forwarder, uint32_t flow, bool is_reply);
/* As transmitter_send, for a link that may be watched or fail. */
wd_time forwarder_transmit(wd_context *ctx, struct forwarder *forwarder, uint32_t port, struct transmitter *transmitter,
                           const struct queue_options *queue, struct packet *packet);

/* The port by which a host's own packets leave now. */
static inline uint32_t forwarder_first_port(wd_context *ctx, const struct fabric *fabric, struct forwarder *forwarder,
                                            uint32_t flow, bool is_reply) {
    if (fabric->tables)
        return forwarder_choose_first_port(ctx, forwarder, flow, is_reply);
    return fabric->paths[route_first_step(fabric, flow, is_reply)] - forwarder->first_port;
}

/* The route of a host's own packet, once it has left by that port. */
static inline uint32_t forwarder_route_beyond(const struct fabric *fabric, const struct forwarder *forwarder,
                                              uint32_t port, uint32_t flow, bool is_reply) {
    const uint32_t step = route_first_step(fabric, flow, is_reply);
    if (!fabric->tables || (fabric->keeps_paths && fabric->paths[step] == forwarder->first_port + port))
        return step + 1;
    return ROUTE_BY_TABLES | route_target(fabric, flow, is_reply);
}

/* Sends a packet whose route has moved on already. */
static inline void forwarder_send(wd_context *ctx, const struct fabric *fabric, struct forwarder *forwarder,
                                  uint32_t port, struct transmitter *transmitter, const struct queue_options *queue,
                                  struct packet *packet) {
    const struct port *end = &fabric->ports[forwarder->first_port + port];
    const wd_time until_sent = fabric->is_plain ? transmitter_send(ctx, transmitter, &end->line, queue, packet)
                                                : forwarder_transmit(ctx, forwarder, port, transmitter, queue, packet);
    if (until_sent != WD_NEVER)
        packet_send(ctx, port, until_sent - end->least_time, packet);
}
