/* The network as coupled models: a root of pods, each with an array of switches and one of hosts. A link that leaves
 * a pod passes through its port arrays. Pods are contiguous in Select order, so a block partition cuts between them. */
#include "network/ports/plan.h"
#include "network/ports/ports.h"
#include "network/traffic/schedule.h"

enum target { SWITCHES, HOSTS, KINDS, BORDER = KINDS };

struct layout {
    const struct fabric *fabric;
    struct groups members;      /* nodes, by pod and kind */
    uint32_t *elements;         /* by node */
    struct groups borders;      /* ports that lead out, by pod */
    uint32_t *border_index;     /* by port */
    float *traffic;             /* by port, relative to the mean */
    struct groups host_signals; /* the schedule's wires, by the node that they start at */
    struct groups signals;      /* the schedule's wires that lead out, by pod */
    uint32_t *signal_index;     /* by wire */
};

/* The data of a wiring function. */
struct source {
    const struct layout *layout;
    uint32_t pod;
    enum target kind;
};

static enum target kind_of(const struct fabric *fabric, uint32_t node) {
    return fabric->topology.nodes[node].role & ROLE_HOST ? HOSTS : SWITCHES;
}

static uint32_t pod_of(const struct fabric *fabric, uint32_t node) {
    return fabric->topology.nodes[node].pod;
}

static const uint32_t *members_of(const struct layout *layout, uint32_t pod, enum target kind) {
    return layout->members.items + layout->members.first[pod * KINDS + kind];
}

static void lead_into(const struct layout *layout, uint32_t port, wd_wire *wire) {
    const uint32_t node = fabric_owner(layout->fabric, port);
    wire->target = kind_of(layout->fabric, node);
    wire->element = layout->elements[node];
    wire->index = port - layout->fabric->links.first[node];
}

static bool wire_from_node(const void *data, uint32_t element, uint32_t number, wd_wire *wire) {
    const struct source *source = data;
    const struct fabric *fabric = source->layout->fabric;
    const uint32_t node = members_of(source->layout, source->pod, source->kind)[element];
    if (number >= group_size(&fabric->links, node))
        return false;
    const uint32_t port = fabric->links.first[node] + number;
    const wd_time delay = fabric_delay(fabric, port) - (fabric->plan ? fabric->plan->lags[node] : 0);
    const wd_time least_time = fabric->ports[port].least_time;
    *wire = (wd_wire){.target = BORDER,
                      .index = source->layout->border_index[port],
                      .delay = delay < WD_NEVER - least_time ? delay + least_time : WD_NEVER,
                      .traffic = source->layout->traffic[port]};
    if (pod_of(fabric, fabric->ports[port].peer) == source->pod)
        lead_into(source->layout, fabric->ports[port].opposite, wire);
    return true;
}

static bool find_border_port(const struct source *source, uint32_t number, uint32_t *port) {
    const struct groups *borders = &source->layout->borders;
    if (number >= group_size(borders, source->pod))
        return false;
    *port = borders->items[borders->first[source->pod] + number];
    return true;
}

static bool wire_between_pods(const void *data, uint32_t element, uint32_t number, wd_wire *wire) {
    const struct source *source = data;
    const struct fabric *fabric = source->layout->fabric;
    uint32_t port = 0;
    if (!find_border_port(source, number, &port))
        return false;
    wire->target = pod_of(fabric, fabric->ports[port].peer);
    wire->index = source->layout->border_index[fabric->ports[port].opposite];
    return true;
}

static bool wire_into_pod(const void *data, uint32_t element, uint32_t number, wd_wire *wire) {
    const struct source *source = data;
    uint32_t port = 0;
    if (!find_border_port(source, number, &port))
        return false;
    lead_into(source->layout, port, wire);
    return true;
}

/* The schedule's wires have no delay. They pass through ports of their own, which only a run that has any declares. */
static bool wire_signal_from_host(const void *data, uint32_t element, uint32_t number, wd_wire *wire) {
    static const double RARE = 0.01;
    const struct source *source = data;
    const struct layout *layout = source->layout;
    const uint32_t host = members_of(layout, source->pod, HOSTS)[element];
    if (number >= group_size(&layout->host_signals, host))
        return false;
    const uint32_t position = layout->host_signals.items[layout->host_signals.first[host] + number];
    const uint32_t to = layout->fabric->flows.schedule.wires[position].to;
    if (pod_of(layout->fabric, to) == source->pod)
        *wire = (wd_wire){.element = layout->elements[to], .traffic = RARE};
    else
        *wire = (wd_wire){.target = 1, .index = layout->signal_index[position], .traffic = RARE};
    return true;
}

static bool wire_signal_between_pods(const void *data, uint32_t element, uint32_t number, wd_wire *wire) {
    const struct source *source = data;
    const struct layout *layout = source->layout;
    if (number >= group_size(&layout->signals, source->pod))
        return false;
    const uint32_t position = layout->signals.items[layout->signals.first[source->pod] + number];
    const uint32_t to = layout->fabric->flows.schedule.wires[position].to;
    wire->target = pod_of(layout->fabric, to);
    wire->index = layout->elements[to];
    return true;
}

static bool wire_signal_into_pod(const void *data, uint32_t element, uint32_t number, wd_wire *wire) {
    const struct source *source = data;
    wire->element = number;
    return number < group_size(&source->layout->members, source->pod * KINDS + HOSTS);
}

static bool has_signals(const struct fabric *fabric) {
    return fabric->flows.schedule.wire_count > 0;
}

/* The paths tell the partitioner how many packets each link will carry. */
static float *estimate_traffic(wd_builder *builder, const struct fabric *fabric, size_t ports) {
    static const double IDLE = 0.01;
    const double *packets = routes_estimate_packets(builder, fabric);
    double total = 0;
    for (size_t port = 0; port < ports; port++)
        total += packets[port];
    float *traffic = wd_alloc(builder, ports, sizeof *traffic);
    for (size_t port = 0; port < ports; port++)
        traffic[port] = (float)(IDLE + (total > 0 ? packets[port] / total * (double)ports : 0));
    return traffic;
}

double node_load(const void *parameters, uint32_t index) {
    const struct node_array *array = parameters;
    const struct fabric *fabric = array->fabric;
    const uint32_t node = array->nodes[index];
    double load = 0.01;
    for (uint32_t port = fabric->links.first[node]; port < fabric->links.first[node + 1]; port++)
        load += array->traffic[fabric->ports[port].opposite];
    return load;
}

static uint32_t *positions_in_groups(wd_builder *builder, const struct groups *groups, const uint32_t *keys,
                                     size_t count) {
    uint32_t *positions = wd_alloc(builder, count, sizeof *positions);
    for (uint32_t i = 0; i < count; i++)
        positions[groups->items[i]] = i - groups->first[keys[groups->items[i]]];
    return positions;
}

static void lay_out_signals(wd_builder *builder, struct layout *layout, uint32_t pods) {
    const struct fabric *fabric = layout->fabric;
    const struct signal_wire *wires = fabric->flows.schedule.wires;
    const uint32_t count = fabric->flows.schedule.wire_count;
    uint32_t *keys = wd_scratch(builder, NULL, count, sizeof *keys);
    for (uint32_t i = 0; i < count; i++)
        keys[i] = wires[i].from;
    layout->host_signals = group_by(builder, keys, count, fabric->topology.node_count);
    for (uint32_t i = 0; i < count; i++)
        keys[i] = pod_of(fabric, wires[i].from) == pod_of(fabric, wires[i].to) ? pods : pod_of(fabric, wires[i].from);
    layout->signals = group_by(builder, keys, count, pods + 1);
    layout->signal_index = positions_in_groups(builder, &layout->signals, keys, count);
}

static const struct layout *lay_out(wd_builder *builder, const struct fabric *fabric, uint32_t pods) {
    const size_t nodes = fabric->topology.node_count;
    const size_t ports = 2 * (size_t)fabric->topology.link_count;
    struct layout *layout = wd_alloc(builder, 1, sizeof *layout);
    layout->fabric = fabric;
    uint32_t *keys = wd_scratch(builder, NULL, nodes + ports, sizeof *keys);
    for (uint32_t node = 0; node < nodes; node++)
        keys[node] = pod_of(fabric, node) * KINDS + kind_of(fabric, node);
    layout->members = group_by(builder, keys, nodes, pods * KINDS);
    layout->elements = positions_in_groups(builder, &layout->members, keys, nodes);
    for (uint32_t port = 0; port < ports; port++) {
        const uint32_t pod = pod_of(fabric, fabric_owner(fabric, port));
        keys[port] = pod == pod_of(fabric, fabric->ports[port].peer) ? pods : pod;
    }
    layout->borders = group_by(builder, keys, ports, pods + 1);
    layout->border_index = positions_in_groups(builder, &layout->borders, keys, ports);
    layout->traffic = estimate_traffic(builder, fabric, ports);
    if (has_signals(fabric))
        lay_out_signals(builder, layout, pods);
    return layout;
}

static const struct source *new_source(wd_builder *builder, struct source source) {
    return memcpy(wd_alloc(builder, 1, sizeof source), &source, sizeof source);
}

static wd_coupled *new_pod(wd_builder *builder, const struct layout *layout, uint32_t number, const wd_atomic *host) {
    const bool signals = has_signals(layout->fabric);
    wd_coupled *pod = wd_coupled_new(builder, "Pod", WD_NAMES("in[]", signals ? "signalled[]" : NULL),
                                     WD_NAMES("out[]", signals ? "signal[]" : NULL));
    const wd_atomic *forwarding = layout->fabric->plan ? &frame_switch_type : &switch_type;
    for (enum target kind = SWITCHES; kind < KINDS; kind++) {
        struct node_array *array = wd_alloc(builder, 1, sizeof *array);
        *array = (struct node_array){layout->fabric, members_of(layout, number, kind), layout->traffic};
        wd_add_atomic_array(pod, kind == HOSTS ? "host" : "switch", group_size(&layout->members, number * KINDS + kind),
                            kind == HOSTS ? host : forwarding, array);
    }
    for (enum target kind = SWITCHES; kind < KINDS; kind++)
        wd_couple_by(pod, kind == HOSTS ? "host.out" : "switch.out", WD_NAMES("switch.in", "host.in", "out"),
                     wire_from_node, new_source(builder, (struct source){layout, number, kind}));
    wd_couple_by(pod, "in", WD_NAMES("switch.in", "host.in"), wire_into_pod,
                 new_source(builder, (struct source){layout, number}));
    if (signals) {
        const struct source *source = new_source(builder, (struct source){layout, number});
        wd_couple_by(pod, "host.signal", WD_NAMES("host.signalled", "signal"), wire_signal_from_host, source);
        wd_couple_by(pod, "signalled", WD_NAMES("host.signalled"), wire_signal_into_pod, source);
    }
    return pod;
}

/* Couples one port array of every pod to another of every pod. */
static void join_pods(wd_builder *builder, wd_coupled *root, const struct layout *layout, uint32_t pods,
                      const char *from, const char *to, wd_wiring *wiring) {
    const char *targets[MOST_PODS + 1] = {NULL};
    for (uint32_t pod = 0; pod < pods; pod++)
        targets[pod] = wd_format(builder, "pod%u.%s", pod, to);
    for (uint32_t pod = 0; pod < pods; pod++)
        wd_couple_by(root, wd_format(builder, "pod%u.%s", pod, from), targets, wiring,
                     new_source(builder, (struct source){layout, pod}));
}

wd_coupled *fabric_couple(wd_builder *builder, const struct fabric *fabric, const wd_atomic *host) {
    uint32_t pods = 1;
    for (uint32_t node = 0; node < fabric->topology.node_count; node++)
        pods = pod_of(fabric, node) < pods ? pods : pod_of(fabric, node) + 1;
    const struct layout *layout = lay_out(builder, fabric, pods);
    wd_coupled *root = wd_coupled_new(builder, "Network", NULL, NULL);
    for (uint32_t pod = 0; pod < pods; pod++)
        wd_add_coupled(root, wd_format(builder, "pod%u", pod), new_pod(builder, layout, pod, host));
    join_pods(builder, root, layout, pods, "out", "in", wire_between_pods);
    if (has_signals(fabric))
        join_pods(builder, root, layout, pods, "signal", "signalled", wire_signal_between_pods);
    return root;
}
