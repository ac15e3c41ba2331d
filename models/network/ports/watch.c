#include "network/ports/watch.h"

#include "network/link_names.h"
#include "network/node.h"

const wd_observable port_sample_columns[] = {{"queue"},
                                             {"queue_bytes"},
                                             {"throughput", .is_rate = true},
                                             {"paused", .is_rate = true},
                                             {"pauses"},
                                             {"drops"},
                                             {"marks"},
                                             {"trims"},
                                             {0}};

static void choose_ports(const wd_reader *input, const struct fabric *fabric, char *item, bool *is_watched) {
    if (strcmp(item, "all") == 0) {
        memset(is_watched, true, fabric_port_count(fabric));
        return;
    }
    struct link_ends ends = {topology_find(&fabric->topology, item), NO_NODE};
    if (ends.from == NO_NODE)
        ends = link_ends_parse(input, fabric, item);
    for (uint32_t port = fabric->links.first[ends.from]; port < fabric->links.first[ends.from + 1]; port++)
        is_watched[port] |= ends.to == NO_NODE || fabric->ports[port].peer == ends.to;
}

const bool *watch_choose(wd_builder *builder, const struct fabric *fabric, const char *list) {
    if (!list)
        return NULL;
    const wd_reader input = {builder, "network: parameter watch_ports"};
    bool *is_watched = wd_alloc(builder, fabric_port_count(fabric) + 1, sizeof *is_watched);
    char *rest = link_list_open(&input, list);
    for (char *item = NULL; (item = link_list_next(&rest));)
        choose_ports(&input, fabric, item, is_watched);
    return is_watched;
}

bool watch_has_node(const struct fabric *fabric, uint32_t node) {
    return fabric->is_watched &&
           memchr(&fabric->is_watched[fabric->links.first[node]], true, group_size(&fabric->links, node));
}

bool watch_chooses(const void *parameters, uint32_t index) {
    const struct node_array *array = parameters;
    return watch_has_node(array->fabric, array->nodes[index]);
}

void watch_sample_node(wd_context *ctx, const void *state, uint32_t node, port_sampler *sampler) {
    const struct fabric *fabric = fabric_of(ctx);
    const uint32_t first = fabric->links.first[node];
    for (uint32_t port = first; fabric->is_watched && port < fabric->links.first[node + 1]; port++) {
        if (!fabric->is_watched[port])
            continue;
        const struct port_sample sample = sampler(ctx, state, port - first);
        const double values[] = {sample.packets, sample.bytes, sample.sent_bits, sample.paused_time,
                                 sample.pauses,  sample.drops, sample.marks,     sample.trims};
        struct node_name names[2];
        const char *from = topology_name(&fabric->topology, node, &names[0]);
        const char *to = topology_name(&fabric->topology, fabric->ports[port].peer, &names[1]);
        uint32_t parallel = 1; /* its number among the links to that peer */
        for (uint32_t other = first; other < port; other++)
            parallel += fabric->ports[other].peer == fabric->ports[port].peer;
        if (parallel == 1)
            wd_sample_item(ctx, values, "%s:%s", from, to);
        else
            wd_sample_item(ctx, values, "%s:%s/%u", from, to, parallel);
    }
}
