/* The flows that --sample follows. */
#include "network/flow_report.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

const wd_observable host_observables[] = {{"goodput", .is_rate = true}, {"open_flows"}, {0}};
const wd_observable flow_columns[] = {{"throughput", .is_rate = true}, {"rate"}, {"window"}, {"in_flight"}, {0}};

static const char *after_spaces(const char *text) {
    return text + strspn(text, " ");
}

static size_t read_flow(wd_builder *builder, const struct fabric *fabric, const char *list, const char **text) {
    const char *digits = after_spaces(*text);
    if (!isdigit((unsigned char)*digits))
        wd_refuse(builder, "network: parameter watch_flows: \"%s\" is neither all nor a list such as 0,3,8-11", list);
    char *rest = NULL;
    const unsigned long long flow = strtoull(digits, &rest, 10);
    if (flow >= fabric->flows.count)
        wd_refuse(builder, "network: parameter watch_flows: there is no flow %.*s; the %zu flows count from 0",
                  (int)(rest - digits), digits, fabric->flows.count);
    *text = after_spaces(rest);
    return (size_t)flow;
}

static void watch_range(const struct fabric *fabric, uint32_t *keys, size_t first, size_t end) {
    for (size_t flow = first; flow < end; flow++)
        keys[flow] = fabric->flows.items[flow].source;
}

static void watch_list(wd_builder *builder, const struct fabric *fabric, const char *list, uint32_t *keys) {
    for (const char *text = list;;) {
        const size_t first = read_flow(builder, fabric, list, &text);
        size_t last = first;
        if (*text == '-') {
            text++;
            last = read_flow(builder, fabric, list, &text);
        }
        if (last < first)
            wd_refuse(builder, "network: parameter watch_flows: the range %zu-%zu runs backwards", first, last);
        watch_range(fabric, keys, first, last + 1);
        if (*text == '\0')
            return;
        text += *text == ',';
    }
}

void flows_watch(wd_builder *builder, struct fabric *fabric, const char *list) {
    const uint32_t nobody = fabric->topology.node_count;
    uint32_t *keys = wd_scratch(builder, NULL, fabric->flows.count, sizeof *keys);
    for (size_t flow = 0; flow < fabric->flows.count; flow++)
        keys[flow] = nobody;
    if (strcmp(list, "all") == 0)
        watch_range(fabric, keys, 0, fabric->flows.count);
    else
        watch_list(builder, fabric, list, keys);
    fabric->watched_flows = group_by(builder, keys, fabric->flows.count, nobody + 1);
}

bool host_has_watched_flows(const void *parameters, uint32_t index) {
    const struct node_array *array = parameters;
    return array->fabric->watched_flows.first && group_size(&array->fabric->watched_flows, array->nodes[index]) > 0;
}

void flows_sample(wd_context *ctx, const void *host, uint32_t node, flow_observer *observe) {
    const struct groups *watched = &fabric_of(ctx)->watched_flows;
    for (uint32_t i = watched->first[node]; i < watched->first[node + 1]; i++) {
        double values[FLOW_COLUMNS] = {[FLOW_RATE] = NAN, [FLOW_WINDOW] = NAN};
        if (observe(ctx, host, watched->items[i], values))
            wd_sample_item(ctx, values, "%u", watched->items[i]);
    }
}
