#include "network/fabric.h"

#include "network/capture.h"
#include "network/ports/plan.h"
#include "network/ports/watch.h"
#include "network/routes/failures.h"
#include "network/routes/route.h"

#include <stdlib.h>

/* RFC 8257 gives no threshold. This is the DCTCP paper's for 10 Gbit/s, the default rate. */
enum { DEFAULT_MARK_AT = 65 };

struct groups group_by(wd_builder *builder, const uint32_t *keys, size_t count, uint32_t key_count) {
    const struct groups groups = {wd_alloc(builder, (size_t)key_count + 2, sizeof *groups.first),
                                  wd_alloc(builder, count, sizeof *groups.items)};
    for (size_t i = 0; i < count; i++)
        groups.first[keys[i] + 2]++;
    for (size_t key = 0; key < key_count; key++)
        groups.first[key + 2] += groups.first[key + 1];
    for (size_t i = 0; i < count; i++)
        groups.items[groups.first[keys[i] + 1]++] = (uint32_t)i;
    return groups;
}

static bool is_leaf(const struct fabric *fabric, uint32_t node, uint32_t peer) {
    const struct node *nodes = fabric->topology.nodes;
    return nodes[node].role == ROLE_HOST && group_size(&fabric->links, node) == 1 && nodes[peer].role & ROLE_SWITCH;
}

bool fabric_is_leaf(const struct fabric *fabric, uint32_t node) {
    return group_size(&fabric->links, node) > 0 && is_leaf(fabric, node, fabric->ports[fabric->links.first[node]].peer);
}

static void number_ports(wd_builder *builder, struct fabric *fabric, double loss) {
    const struct topology *topology = &fabric->topology;
    const size_t count = 2 * (size_t)topology->link_count;
    uint32_t *ends = wd_scratch(builder, NULL, count, sizeof *ends);
    for (size_t end = 0; end < count; end++)
        ends[end] = topology->links[end / 2].ends[end % 2];
    fabric->links = group_by(builder, ends, count, topology->node_count);

    uint32_t *ports = wd_scratch(builder, NULL, count, sizeof *ports);
    uint32_t *taken = wd_scratch(builder, NULL, topology->node_count, sizeof *taken);
    for (int leaves = 0; leaves < 2; leaves++)
        for (size_t end = 0; end < count; end++)
            if (is_leaf(fabric, ends[end ^ 1], ends[end]) == leaves)
                ports[end] = fabric->links.first[ends[end]] + taken[ends[end]]++;

    fabric->ports = wd_alloc(builder, count, sizeof *fabric->ports);
    for (size_t end = 0; end < count; end++) {
        const struct link *link = &topology->links[end / 2];
        const struct line line = {8 * wd_ticks_per_unit(builder) / link->rate, link->loss + loss * (1 - link->loss)};
        fabric->ports[ports[end]] =
            (struct port){line, line_time(&line, fabric->format.least_size), ends[end ^ 1], ports[end ^ 1]};
        fabric->links.items[ports[end]] = (uint32_t)(end / 2);
    }
}

static int compare_starts(const void *left, const void *right, void *flows) {
    const uint32_t a = *(const uint32_t *)left;
    const uint32_t b = *(const uint32_t *)right;
    const wd_time lead = ((const struct flow *)flows)[a].start - ((const struct flow *)flows)[b].start;
    return lead ? (lead > 0) - (lead < 0) : (a > b) - (a < b);
}

static void assign_flows(wd_builder *builder, struct fabric *fabric) {
    const struct flows *flows = &fabric->flows;
    const uint32_t nodes = fabric->topology.node_count;
    uint32_t *keys = wd_scratch(builder, NULL, flows->count, sizeof *keys);
    for (size_t i = 0; i < flows->count; i++)
        keys[i] = flows->items[i].source;
    fabric->outgoing = group_by(builder, keys, flows->count, nodes);
    for (size_t i = 0; i < flows->count; i++)
        keys[i] = flows->items[i].destination;
    fabric->incoming = group_by(builder, keys, flows->count, nodes);
    fabric->routes = wd_alloc(builder, flows->count, sizeof *fabric->routes);
    for (uint32_t node = 0; node < nodes; node++) {
        if (group_size(&fabric->outgoing, node) > 1)
            qsort_r(fabric->outgoing.items + fabric->outgoing.first[node], group_size(&fabric->outgoing, node),
                    sizeof *fabric->outgoing.items, compare_starts, flows->items);
        for (uint32_t i = 0; i < group_size(&fabric->incoming, node); i++)
            fabric->routes[fabric->incoming.items[fabric->incoming.first[node] + i]].receiver = i;
    }
}

static void notice_unreachable(wd_builder *builder, const struct fabric *fabric) {
    size_t count = 0;
    const struct flow *first = NULL;
    for (size_t i = 0; i < fabric->flows.count; i++)
        if (fabric->routes[i].there == NO_ROUTE && count++ == 0)
            first = &fabric->flows.items[i];
    struct node_name names[2];
    if (first)
        wd_notice(builder, "network: %zu of %zu flows have no path and never start; the first is from node %s to %s",
                  count, fabric->flows.count, topology_name(&fabric->topology, first->source, &names[0]),
                  topology_name(&fabric->topology, first->destination, &names[1]));
}

/* Nothing is measured before the first flow: HPCC's files, for one, start theirs at 2 s. */
static void start_span(wd_builder *builder, struct fabric *fabric) {
    struct span *span = &fabric->queue.span;
    wd_time first = WD_NEVER;
    for (size_t i = 0; i < fabric->flows.count; i++)
        if (fabric->routes[i].there != NO_ROUTE && fabric->flows.items[i].start < first)
            first = fabric->flows.items[i].start;
    if (first != WD_NEVER && first > span->start)
        span->start = first;
    if (span->end <= span->start)
        wd_refuse(builder, "network: parameter measure_until: it must be after %s, at %.12g s",
                  span->start == first ? "the first flow's start" : "warmup",
                  (double)span->start / wd_ticks_per_unit(builder));
}

static void check_segment_counts(wd_builder *builder, const struct fabric *fabric) {
    const double most = MOST_FLOW_BYTES / SEGMENT_SIZE * fabric->format.payload;
    for (size_t i = 0; i < fabric->flows.count; i++)
        if ((double)fabric->flows.items[i].bytes > most + 0.5)
            wd_refuse(builder, "network: parameter mtu: with %u B, a flow may have at most %.0f B",
                      fabric->format.payload, most);
}

static void plan_fifos(wd_builder *builder, struct fabric *fabric, const struct settings *settings) {
    port_plan_refuse_for_tcp(builder, settings);
    const uint32_t mtu = fabric->tcp.mtu = (uint32_t)settings->rdma.mtu;
    fabric->format = (struct frame_format){.payload = mtu, .full_size = mtu + HEADER_SIZE, .least_size = HEADER_SIZE};
    if (fabric->tcp.buffer < mtu)
        wd_refuse(builder, "network: parameter buffer: it holds no full packet, of mtu = %u B", mtu);
    if (fabric->queue.mark_at == 0 && tcp_control(&fabric->tcp)->needs_ecn)
        fabric->queue.mark_at = DEFAULT_MARK_AT;
    if (fabric->queue.mark_at > 0 && fabric->queue.mark_at >= fabric->queue.limit)
        wd_notice(builder, "network: no packet is marked, as ecn = %lld is not below queue = %lld",
                  (long long)fabric->queue.mark_at, (long long)fabric->queue.limit);
}

struct fabric *fabric_new(wd_builder *builder, const struct settings *settings, const struct frame_format *format) {
    struct fabric *fabric = wd_alloc(builder, 1, sizeof *fabric);
    fabric->tcp = settings->tcp;
    fabric->queue = settings->queue;
    fabric->switch_latency = settings->ports.switch_latency;
    fabric->rate_of_one_tick = 8 * wd_ticks_per_unit(builder);
    if (format)
        fabric->format = *format;
    else
        plan_fifos(builder, fabric, settings);
    fabric->topology = topology_load(builder, settings);
    fabric->flows = flows_load(builder, settings, &fabric->topology);
    number_ports(builder, fabric, settings->loss);
    assign_flows(builder, fabric);
    fabric->failures = failures_load(builder, fabric, settings->ports.failures);
    routes_plan(builder, fabric, settings);
    fabric->is_watched = watch_choose(builder, fabric, settings->ports.watched);
    frame_format_set_hops(&fabric->format, fabric->format.has_telemetry ? port_plan_usual_hops(fabric) : 0);
    if (format)
        fabric->plan = port_plan_new(builder, fabric, settings);
    else
        check_segment_counts(builder, fabric);
    fabric->is_plain = !fabric->tables && !fabric->is_watched;
    notice_unreachable(builder, fabric);
    start_span(builder, fabric);
    fabric->own_queue = (struct queue_options){.limit = INT64_MAX, .span = fabric->queue.span};
    if (settings->pcap)
        capture_declare(builder, fabric, settings->pcap);
    return fabric;
}

/* Real numbers, as a long flow on a slow link overflows the ticks. They are exact for the first two hours. */
static double larger(double a, double b) {
    return a > b ? a : b;
}

static double path_time(const struct fabric *fabric, uint32_t step, uint32_t size) {
    double time = 0;
    for (const uint32_t *port = &fabric->paths[step]; *port != PATH_END; port++)
        time += (double)fabric_delay(fabric, *port) + (double)line_time(&fabric->ports[*port].line, size);
    return time;
}

wd_time fabric_ideal_time(const struct fabric *fabric, uint32_t flow) {
    const struct route *route = &fabric->routes[flow];
    if (route->there == NO_ROUTE)
        return WD_NEVER;
    const int64_t bytes = fabric->flows.items[flow].bytes;
    const uint32_t full_packets = (uint32_t)((bytes - 1) / fabric->format.payload);
    const uint32_t last_size =
        (uint32_t)(bytes - bytes_before(bytes, full_packets, fabric->format.payload)) + HEADER_SIZE;
    /* When each has left the latest link, leaving out delays: the handshake's ACK, the first and the last of the full
     * packets behind it, and the final packet. */
    double ack = 0;
    double first_full = 0;
    double last_full = 0;
    double final = 0;
    for (const uint32_t *port = &fabric->paths[route->there]; *port != PATH_END; port++) {
        const struct line *line = &fabric->ports[*port].line;
        const double full_time = (double)line_time(line, fabric->format.full_size);
        ack += (double)line_time(line, HEADER_SIZE);
        first_full = larger(first_full, ack) + full_time;
        last_full = full_packets ? larger(last_full + full_time, first_full + (full_packets - 1) * full_time) : ack;
        final = larger(final, last_full) + (double)line_time(line, last_size);
    }
    const double time = path_time(fabric, route->there, SYN_SIZE) + path_time(fabric, route->back, SYN_SIZE) +
                        path_time(fabric, route->there, 0) + final;
    return time < 0x1p63 ? (wd_time)time : WD_NEVER;
}
