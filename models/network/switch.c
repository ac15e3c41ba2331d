/* An output-queued switch. A packet's hop costs one external transition and one firing. */
#include "network/capture.h"
#include "network/node.h"
#include "network/ports/watch.h"
#include "network/routes/failures.h"

#include <math.h>

/* What a node needs in a fabric that is not plain. It is the item after the last port, so that the others pay nothing.
 */
struct extras {
    wd_map path_states;
    int64_t unroutable;
    wd_array sent_bytes; /* by port, if any is watched */
};

_Static_assert(sizeof(struct extras) <= sizeof(struct transmitter), "the extras take the room of a port");

static uint32_t port_count(const struct fabric *fabric, const struct forwarder *forwarder) {
    return group_size(&fabric->links, forwarder->node);
}

static struct extras *edit_extras(wd_context *ctx, struct forwarder *forwarder) {
    return wd_array_edit(ctx, &forwarder->transmitters, port_count(fabric_of(ctx), forwarder));
}

void forwarder_init(wd_context *ctx, struct forwarder *forwarder, size_t port_size) {
    const struct node_array *array = wd_parameters(ctx);
    forwarder->node = array->nodes[wd_index(ctx)];
    forwarder->first_port = array->fabric->links.first[forwarder->node];
    const uint32_t ports = group_size(&array->fabric->links, forwarder->node);
    const bool is_watched = watch_has_node(array->fabric, forwarder->node);
    const bool has_extras = is_watched || (array->fabric->tables && ports > 1);
    if (ports > 0)
        wd_array_extend(ctx, &forwarder->transmitters, ports + has_extras, port_size);
    if (is_watched)
        wd_array_extend(ctx, &edit_extras(ctx, forwarder)->sent_bytes, ports, sizeof(int64_t));
}

static wd_time backlog_of(wd_context *ctx, const void *owner, uint32_t port, wd_time now) {
    const struct transmitter *transmitter = wd_array_at(ctx, &((const struct forwarder *)owner)->transmitters, port);
    return transmitter->busy_until > now ? transmitter->busy_until - now : 0;
}

/* A TCP packet has no room for its turn, so spraying is at random. */
static struct heading look_up(wd_context *ctx, struct forwarder *forwarder, uint32_t flow, bool is_reply,
                              uint32_t route) {
    const struct fabric *fabric = fabric_of(ctx);
    const struct traveller traveller = {
        .node = forwarder->node,
        .first_port = forwarder->first_port,
        .flow = flow,
        .is_reply = is_reply,
        .route = route,
        .turn = fabric->keeps_paths ? 0 : (uint16_t)wd_random_bits(ctx),
        .now = wd_now(ctx),
        .owner = forwarder,
        .backlog = backlog_of,
        .path_states = fabric->path_choice->has_state ? &edit_extras(ctx, forwarder)->path_states : NULL,
    };
    return route_by_tables(ctx, fabric, &traveller);
}

/* With no path left, a host still sends as before, and times out. */
uint32_t forwarder_choose_first_port(wd_context *ctx, struct forwarder *forwarder, uint32_t flow, bool is_reply) {
    const struct fabric *fabric = fabric_of(ctx);
    if (port_count(fabric, forwarder) == 1)
        return 0;
    const uint32_t port = look_up(ctx, forwarder, flow, is_reply, route_start(fabric, flow, is_reply)).port;
    return port != NO_PORT ? port : fabric->paths[route_first_step(fabric, flow, is_reply)] - forwarder->first_port;
}

__attribute__((noinline)) wd_time forwarder_transmit(wd_context *ctx, struct forwarder *forwarder, uint32_t port,
                                                     struct transmitter *transmitter, const struct queue_options *queue,
                                                     struct packet *packet) {
    const struct fabric *fabric = fabric_of(ctx);
    const uint32_t number = forwarder->first_port + port;
    const struct line *line = &fabric->ports[number].line;
    const wd_time was_busy_until = transmitter->busy_until;
    const wd_time until_sent = transmitter_send(ctx, transmitter, line, queue, packet);
    const wd_time end = transmitter->busy_until;
    if (end == was_busy_until) /* the queue was full */
        return until_sent;
    if (fabric->is_watched && fabric->is_watched[number])
        *(int64_t *)wd_array_edit(ctx, &edit_extras(ctx, forwarder)->sent_bytes, port) += packet->size;
    if (until_sent == WD_NEVER || !failures_cut(fabric, number, end - line_time(line, packet->size), end))
        return until_sent;
    transmitter->losses += span_holds(&fabric->queue.span, wd_now(ctx));
    return WD_NEVER;
}

static void forward(wd_context *ctx, const struct fabric *fabric, struct forwarder *forwarder, struct heading heading,
                    struct packet *packet) {
    packet->step = heading.route;
    forwarder_send(ctx, fabric, forwarder, heading.port, wd_array_edit(ctx, &forwarder->transmitters, heading.port),
                   &fabric->queue, packet);
}

/* The packet comes by value, which leaves the caller's in registers. Returns whether its path ends here. */
__attribute__((noinline)) static bool receive_with_extras(wd_context *ctx, struct forwarder *forwarder,
                                                          struct packet packet) {
    const struct fabric *fabric = fabric_of(ctx);
    if (route_ends_at(fabric, packet.step, forwarder->node))
        return true;
    const struct heading heading = fabric->tables
                                       ? look_up(ctx, forwarder, packet.flow, packet.flags & PACKET_REPLY, packet.step)
                                       : route_by_path(fabric, forwarder->first_port, packet.step, 0);
    if (heading.port != NO_PORT)
        forward(ctx, fabric, forwarder, heading, &packet);
    else
        edit_extras(ctx, forwarder)->unroutable += span_holds(&fabric->queue.span, wd_now(ctx));
    return false;
}

bool forwarder_receive(wd_context *ctx, struct forwarder *forwarder, const wd_message *input, struct packet *packet) {
    const struct fabric *fabric = fabric_of(ctx);
    packet_read(ctx, input, packet);
    forwarder->arrivals++;
    if (fabric->captures)
        capture_packet(ctx, fabric, forwarder->first_port + input->index, packet);
    if (!fabric->is_plain)
        return receive_with_extras(ctx, forwarder, *packet);
    if (fabric->paths[packet->step] == PATH_END)
        return true;
    forward(ctx, fabric, forwarder, route_by_path(fabric, forwarder->first_port, packet->step, 0), packet);
    return false;
}

void forwarder_report(wd_context *ctx, const void *state) {
    const struct forwarder *forwarder = state;
    const struct fabric *fabric = fabric_of(ctx);
    struct link_figures total = {0};
    const uint32_t ports = port_count(fabric, forwarder);
    if (forwarder->transmitters.count > ports)
        total.drops = ((const struct extras *)wd_array_at(ctx, &forwarder->transmitters, ports))->unroutable;
    for (uint32_t i = 0; i < ports; i++) {
        struct link_row row = {
            .figures = transmitter_figures(ctx, wd_array_at(ctx, &forwarder->transmitters, i), &fabric->queue)};
        link_row_record(ctx, &links_table, forwarder->first_port + i, &row, &total);
    }
    node_report(ctx, forwarder->node, forwarder->arrivals, &total);
}

static struct port_sample sample_port(wd_context *ctx, const void *state, uint32_t port) {
    const struct fabric *fabric = fabric_of(ctx);
    const struct forwarder *forwarder = state;
    const struct transmitter *transmitter = wd_array_at(ctx, &forwarder->transmitters, port);
    const struct extras *extras = wd_array_at(ctx, &forwarder->transmitters, port_count(fabric, forwarder));
    const double ticks_per_byte = fabric->ports[forwarder->first_port + port].line.ticks_per_byte;
    const double taken = (double)*(const int64_t *)wd_array_at(ctx, &extras->sent_bytes, port);
    struct port_sample sample = {
        .sent_bits = 8 * (taken - (double)backlog_of(ctx, forwarder, port, wd_now(ctx)) / ticks_per_byte),
        .drops = (double)transmitter->drops,
        .marks = (double)transmitter->marks};
    for (size_t i = transmitter->starts.count; i > 0; i--) {
        const wd_time start = *(const wd_time *)wd_fifo_at(ctx, &transmitter->starts, i - 1);
        if (start < wd_now(ctx))
            break;
        sample.packets++;
        sample.bytes = round((double)(transmitter->busy_until - start) / ticks_per_byte);
    }
    return sample;
}

static void observe_ports(wd_context *ctx, const void *state) {
    watch_sample_node(ctx, state, ((const struct forwarder *)state)->node, sample_port);
}

const wd_series forwarder_series = {PORT_SERIES_FILE, port_sample_columns, observe_ports, watch_chooses};

static void switch_init(wd_context *ctx, void *state) {
    forwarder_init(ctx, state, sizeof(struct transmitter));
}

INLINES_ITS_CALLS static void switch_external(wd_context *ctx, void *state, const wd_message *input) {
    struct packet packet;
    forwarder_receive(ctx, state, input, &packet);
    wd_keep_timer(ctx);
}

static void switch_print(wd_context *ctx, const void *state) {
    struct node_name name;
    wd_print(ctx, "node %s", topology_name(&fabric_of(ctx)->topology, ((const struct forwarder *)state)->node, &name));
}

const wd_atomic switch_type = {
    .name = "Switch",
    .inputs = WD_NAMES("in[]"),
    .outputs = WD_NAMES("out[]"),
    .state_size = sizeof(struct forwarder),
    .init = switch_init,
    .external = switch_external,
    .print_state = switch_print,
    .print_output = packet_print,
    .report = forwarder_report,
    .replies = true,
    .series = WD_SERIES(&forwarder_series),
    .tables = WD_TABLES(&links_table),
};
