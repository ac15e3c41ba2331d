/* Packet-level TCP over any topology. See docs/network.md. */
#include "network/node.h"
#include "network/parts.h"

#include <math.h>

static wd_coupled *build(wd_builder *builder, const void *parameters) {
    const struct settings *settings = parameters;
    if (settings->core_rate != 0 && settings->core_rate < LEAST_RATE)
        wd_refuse(builder, "network: parameter core_rate: it is below the least value, %g", LEAST_RATE);
    return fabric_couple(builder, fabric_new(builder, settings, NULL), &host_type);
}

static void summarize(wd_results *results, const void *parameters) {
    const double completed = wd_results_value(results, "flows_completed");
    /* A flow whose last acknowledgements are all lost is both completed and given up. */
    const double unfinished = wd_results_value(results, "flows") - completed -
                              wd_results_value(results, "flows_unreachable") -
                              wd_results_value(results, "flows_given_up");
    wd_results_set_count(results, "flows_unfinished", (int64_t)fmax(unfinished, 0));
    wd_results_set(results, "mean_fct", completed > 0 ? wd_results_value(results, "_fct") : NAN);
    wd_results_set(results, "p50_fct", completed > 0 ? wd_results_quantile(results, "_fct", 0.5) : NAN);
    wd_results_set(results, "p99_fct", completed > 0 ? wd_results_quantile(results, "_fct", 0.99) : NAN);
    const double span = wd_results_value(results, "_span");
    wd_results_set(results, "goodput", span > 0 ? 8 * wd_results_value(results, "_measured_bytes") / span : NAN);
}

const wd_model network_model = {
    .name = "network",
    .help = "packet-level TCP on a data-centre or wide-area topology",
    .time_unit = "s",
    .tick = "1e-12",
    .parameters =
        (const wd_field[]){
            {SETTING(topology, WD_TEXT), "fat-tree:4",
             "a file, dumbbell:N, fat-tree:K[xO], leaf-spine:LxSxH, rail:SxGxP[xU], dragonfly:PxAxH or torus:XxY"},
            LINK_SETTINGS,
            {SETTING(core_rate, WD_REAL), NULL, "of generated links between switches, if not rate", "bps",
             .max = GREATEST_RATE},
            {SETTING(core_delay, WD_TIME), NULL, "of generated links between switches, if not delay"},
            {SETTING(server_rate, WD_REAL), NULL, "rail: of the links within a server, if not rate", "bps",
             .max = GREATEST_RATE},
            {SETTING(server_delay, WD_TIME), NULL, "rail: of the links within a server, if not delay"},
            {SETTING(flows, WD_TEXT), NULL,
             "a file, permutation, pairs, incast[:N], poisson, all-reduce[:tree] or all-to-all[:N]"},
            {SETTING(workload, WD_TEXT), NULL, "a flow-size CDF file"},
            {SETTING(load, WD_REAL), "0.3", "poisson: payload offered, as a share of the hosts' links", .max = 100},
            {SETTING(duration, WD_TIME), "10ms", "poisson: how long flows keep arriving", .max = LONGEST_TIME},
            {SETTING(spread, WD_TIME), "0", "other patterns: flows start at random within this", .max = LONGEST_TIME},
            TRAFFIC_SETTINGS,
            HPCC_SETTINGS,
            TCP_SETTINGS,
            RDMA_SETTINGS,
            PORT_SETTINGS,
            {SETTING(pcap, WD_TEXT), NULL, "links to capture under --out, such as 0:16,16:24"},
            {0}},
    .parameters_size = sizeof(struct settings),
    .build = build,
    .summarize = summarize,
    .atomics = WD_ATOMICS(&link_part, &switch_part, &sender_part, &receiver_part),
};
