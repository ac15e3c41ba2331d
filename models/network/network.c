/* TCP, RoCE and NDP, packet by packet, over any topology. See docs/network.md and docs/fabrics.md. */
#include "network/catalogue.h"
#include "network/flow_report.h"
#include "network/hpcc/config.h"
#include "network/hpcc/output.h"
#include "network/parts.h"
#include "network/rdma/nic.h"

static wd_coupled *build(wd_builder *builder, const void *parameters) {
    hpcc_config_apply(builder, parameters);
    const struct settings *settings = settings_complete(builder, parameters);
    struct rdma_plan *plan = settings->transport == TRANSPORT_TCP ? NULL : rdma_plan_new(builder, settings);
    struct fabric *fabric = fabric_new(builder, settings, plan ? &plan->format : NULL);
    hpcc_output_declare(builder, fabric, settings);
    if (settings->watched_flows)
        flows_watch(builder, fabric, settings->watched_flows);
    if (!plan)
        return fabric_couple(builder, fabric, fabric->flows.schedule.is_used ? &waiting_host_type : &host_type);
    fabric->rdma = plan;
    rdma_plan_complete(builder, plan, fabric, parameters);
    return fabric_couple(builder, fabric, nic_type_new(builder, fabric));
}

/* The catalogue gives cc, tcp, routing and discipline their choices, and adds the parameters of those. */
static const wd_field own_fields[] = {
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
    {NESTED_SETTING("routing", routing.position, WD_CHOICE), "ecmp", "how a packet's path is chosen; ndp: spray"},
    {NESTED_SETTING("discipline", discipline.position, WD_CHOICE), "drop-tail", "of the switches' queues; ndp: trim"},
    PORT_SETTINGS,
    {NESTED_SETTING("watch_flows", watched_flows, WD_TEXT), NULL, "flows to follow with --sample: all, or as 0,3,8-11"},
    {SETTING(pcap, WD_TEXT), NULL, "links to capture under --out, such as 0:16,16:24"},
    {0}};

/* C cannot join tables from several files at compile time. So this is written once, before `main`, and then only read.
 */
static struct catalogue builtin_catalogue; // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

__attribute__((constructor)) static void fill_builtin_catalogue(void) {
    catalogue_fill(&builtin_catalogue, own_fields, &(struct network_extensions){0});
}

const wd_model network_model = {
    .name = "network",
    .help = "packet-level TCP, RoCE or NDP on a data-centre or wide-area topology",
    .time_unit = "s",
    .tick = "1e-12",
    .parameters = builtin_catalogue.fields,
    .parameters_size = sizeof(struct catalogued_settings),
    .build = build,
    .summarize = flows_summarize,
    .atomics = WD_ATOMICS(&link_part, &switch_part, &sender_part, &receiver_part),
};

int network_main(int argc, char **argv, const struct network_extensions *extensions) {
    struct catalogue catalogue = {0};
    catalogue_fill(&catalogue, own_fields, extensions ? extensions : &(struct network_extensions){0});
    wd_model model = network_model;
    model.parameters = catalogue.fields;
    return wd_main(argc, argv, WD_MODELS(&model));
}
