/* An output-queued switch. A packet's hop costs one external transition and one firing. */
#include "network/capture.h"
#include "network/node.h"

void forwarder_init(wd_context *ctx, struct forwarder *forwarder, size_t port_size) {
    const struct node_array *array = wd_parameters(ctx);
    forwarder->node = array->nodes[wd_index(ctx)];
    forwarder->first_port = array->fabric->links.first[forwarder->node];
    const uint32_t ports = group_size(&array->fabric->links, forwarder->node);
    if (ports > 0)
        wd_array_extend(ctx, &forwarder->transmitters, ports, port_size);
}

bool forwarder_receive(wd_context *ctx, struct forwarder *forwarder, const wd_message *input, struct packet *packet) {
    const struct fabric *fabric = fabric_of(ctx);
    packet_read(ctx, input, packet);
    forwarder->arrivals++;
    if (fabric->captures)
        capture_packet(ctx, fabric, forwarder->first_port + input->index, packet);
    if (fabric->paths[packet->step] == PATH_END)
        return true;
    struct transmitter *transmitter =
        wd_array_edit(ctx, &forwarder->transmitters, forwarder_port(fabric, forwarder, packet->step));
    forwarder_send(ctx, fabric, forwarder, transmitter, &fabric->queue, packet);
    return false;
}

void forwarder_report(wd_context *ctx, const void *state) {
    const struct forwarder *forwarder = state;
    const struct fabric *fabric = fabric_of(ctx);
    struct link_figures total = {0};
    for (uint32_t i = 0; i < forwarder->transmitters.count; i++) {
        struct link_row row = {
            .figures = transmitter_figures(ctx, wd_array_at(ctx, &forwarder->transmitters, i), &fabric->queue)};
        link_row_record(ctx, &links_table, forwarder->first_port + i, &row, &total);
    }
    node_report(ctx, forwarder->node, forwarder->arrivals, &total);
}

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
    .tables = WD_TABLES(&links_table),
};
