#include "network/hpcc/output.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define NO_FILE UINT32_MAX

enum { FIRST_SOURCE_PORT = 10000, TICKS_PER_NANOSECOND = 1000, LONGEST_ROW = 160 };

struct hpcc_output {
    uint32_t fct_file, pfc_file;
    int64_t mtu, header;
    uint16_t *source_ports; /* by flow */
    uint32_t *interfaces;   /* by port */
};

/* The flows from one host to another count up from the first port, in order of their start. */
static uint16_t *number_source_ports(wd_builder *builder, const struct fabric *fabric) {
    uint16_t *ports = wd_alloc(builder, fabric->flows.count, sizeof *ports);
    uint32_t *taken = wd_scratch(builder, NULL, fabric->topology.node_count, sizeof *taken);
    for (uint32_t node = 0; node < fabric->topology.node_count; node++) {
        const uint32_t *flows = fabric->outgoing.items + fabric->outgoing.first[node];
        const uint32_t count = group_size(&fabric->outgoing, node);
        for (uint32_t i = 0; i < count; i++)
            ports[flows[i]] = (uint16_t)(FIRST_SOURCE_PORT + taken[fabric->flows.items[flows[i]].destination]++);
        for (uint32_t i = 0; i < count; i++)
            taken[fabric->flows.items[flows[i]].destination] = 0;
    }
    return ports;
}

/* ns-3 numbers a node's interfaces from 1, in the order of the topology's links. */
static uint32_t *number_interfaces(wd_builder *builder, const struct fabric *fabric) {
    const struct topology *topology = &fabric->topology;
    const size_t count = 2 * (size_t)topology->link_count;
    const struct groups ports_of_links = group_by(builder, fabric->links.items, count, topology->link_count);
    uint32_t *interfaces = wd_alloc(builder, count, sizeof *interfaces);
    uint32_t *taken = wd_scratch(builder, NULL, topology->node_count, sizeof *taken);
    for (size_t i = 0; i < count; i++) {
        const uint32_t port = ports_of_links.items[i];
        interfaces[port] = ++taken[fabric->ports[fabric->ports[port].opposite].peer];
    }
    return interfaces;
}

void hpcc_output_declare(wd_builder *builder, struct fabric *fabric, const struct settings *settings) {
    const struct hpcc_options *options = &settings->hpcc;
    if (!options->fct_file && !options->pfc_file)
        return;
    if (settings->transport == TRANSPORT_TCP)
        wd_refuse(builder, "network: config, fct_file and pfc_file are for the transports roce and ndp");
    struct hpcc_output *output = wd_alloc(builder, 1, sizeof *output);
    *output = (struct hpcc_output){NO_FILE, NO_FILE, settings->rdma.mtu, settings->rdma.header};
    if (options->fct_file) {
        output->fct_file = wd_declare_file(builder, options->fct_file, NULL, 0);
        output->source_ports = number_source_ports(builder, fabric);
    }
    if (options->pfc_file) {
        output->pfc_file = wd_declare_file(builder, options->pfc_file, NULL, 0);
        output->interfaces = number_interfaces(builder, fabric);
    }
    fabric->hpcc_output = output;
}

/* 11.0.0.1, with the node in the two middle bytes. */
static uint32_t address_of(uint32_t node) {
    return 0x0b000001 + (node << 8);
}

void hpcc_write_fct(wd_context *ctx, const struct fabric *fabric, const struct finished_flow *finished) {
    const struct hpcc_output *output = fabric->hpcc_output;
    if (!output || output->fct_file == NO_FILE)
        return;
    const struct flow *flow = &fabric->flows.items[finished->number];
    const int64_t wire_bytes = flow->bytes + ((flow->bytes - 1) / output->mtu + 1) * output->header;
    const double ideal =
        (double)finished->base_rtt / TICKS_PER_NANOSECOND + (double)wire_bytes * 8e9 / finished->least_rate;
    char row[LONGEST_ROW];
    const int length = snprintf(
        row, sizeof row, "%08x %08x %u %u %" PRId64 " %" PRId64 " %" PRId64 " %.0f\n", address_of(flow->source),
        address_of(flow->destination), output->source_ports[finished->number], flow->port, flow->bytes,
        finished->start / TICKS_PER_NANOSECOND, (wd_now(ctx) - finished->start) / TICKS_PER_NANOSECOND, floor(ideal));
    wd_write(ctx, output->fct_file, row, (size_t)length);
}

void hpcc_write_pause(wd_context *ctx, const struct fabric *fabric, uint32_t node, uint32_t port, bool is_pause) {
    const struct hpcc_output *output = fabric->hpcc_output;
    if (!output || output->pfc_file == NO_FILE)
        return;
    const bool is_switch = !(fabric->topology.nodes[node].role & ROLE_HOST);
    char row[LONGEST_ROW];
    const int length = snprintf(row, sizeof row, "%" PRId64 " %u %d %u %d\n", wd_now(ctx) / TICKS_PER_NANOSECOND, node,
                                is_switch, output->interfaces[port], is_pause);
    wd_write(ctx, output->pfc_file, row, (size_t)length);
}
