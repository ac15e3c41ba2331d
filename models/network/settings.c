/* Defaults that depend on other parameters, and combinations that make no sense. */
#include "network/catalogue.h"

#include <string.h>

static const char *const transport_names[] = {"tcp", "roce", "ndp"};

/* NDP's are htsim's. Its queue of 15 payloads holds 14 packets with their headers, of which one is being sent. */
static const char *const *const transport_defaults[] = {
    [TRANSPORT_TCP] = NULL,
    [TRANSPORT_ROCE] = WD_NAMES("mtu=1000", "pfc=dynamic", "min_rto=1ms"),
    [TRANSPORT_NDP] = WD_NAMES("mtu=4000", "header=64", "ack_size=64", "ack_priority=high", "discipline=trim",
                               "queue=13", "routing=spray", "min_rto=1ms"),
};

static void check_transport(wd_builder *builder, const struct settings *settings) {
    const struct rdma_options *rdma = &settings->rdma;
    const char *tcp = settings->tcp.chosen->about.name;
    const bool is_tcp = settings->transport == TRANSPORT_TCP;
    const bool is_roce = settings->transport == TRANSPORT_ROCE;
    const bool is_ndp = settings->transport == TRANSPORT_NDP;
    const struct {
        const char *name;
        bool is_set, applies;
        const char *needs;
    } parameters[] = {
        {"cc", strcmp(rdma->control.algorithm->name, "none") != 0, is_roce, "roce"},
        {"window", rdma->window != WINDOW_NONE, is_roce, "roce"},
        {"base_rtt", rdma->base_rtt != BASE_RTT_LONGEST, is_roce, "roce"},
        {"pacing", !rdma->is_paced, is_roce, "roce"},
        {"min_rate", rdma->min_rate != DEFAULT_MIN_RATE, is_roce, "roce"},
        {"recovery", rdma->recovery != RECOVERY_GO_BACK_N, is_roce, "roce"},
        {"pull_rate", rdma->pull_rate != DEFAULT_PULL_RATE, is_ndp, "ndp"},
        {"header", rdma->header != DEFAULT_HEADER, !is_tcp, "roce or ndp"},
        {"ack_size", rdma->ack_size != DEFAULT_ACK_SIZE, !is_tcp, "roce or ndp"},
        {"ack_priority", rdma->ack_priority != ACKS_SAME, !is_tcp, "roce or ndp"},
        {"initial_window", settings->tcp.initial_window != DEFAULT_INITIAL_WINDOW, !is_roce, "tcp or ndp"},
        {"buffer", settings->tcp.buffer != DEFAULT_TCP_BUFFER, is_tcp, "tcp"},
        {"tcp", !tcp || strcmp(tcp, "newreno") != 0, is_tcp, "tcp"},
        {"pcap", settings->pcap != NULL, is_tcp, "tcp"},
    };
    for (size_t i = 0; i < sizeof parameters / sizeof *parameters; i++)
        if (parameters[i].is_set && !parameters[i].applies)
            wd_refuse(builder, "network: parameter %s: it needs transport=%s, and this run has %s", parameters[i].name,
                      parameters[i].needs, transport_names[settings->transport]);
}

static void check(wd_builder *builder, const struct settings *settings) {
    if (settings->core_rate != 0 && settings->core_rate < LEAST_RATE)
        wd_refuse(builder, "network: parameter core_rate: it is below the least value, %g", LEAST_RATE);
    if (!settings->tcp.chosen->grow || !settings->tcp.chosen->reduce)
        wd_refuse(builder, "network: tcp=%s needs the functions `grow` and `reduce`", settings->tcp.chosen->about.name);
    check_transport(builder, settings);
}

/* An earlier default wins, and each step may depend on those before it. */
const struct settings *settings_complete(wd_builder *builder, const struct settings *given) {
    const struct chosen control = catalogue_choose(builder, given, FAMILY_CC, given->rdma.control.position);
    if (strcmp(control.algorithm->name, "none") != 0)
        wd_default(builder, "transport", "roce", "network");
    const struct chosen tcp = catalogue_choose(builder, given, FAMILY_TCP, given->tcp.control);
    apply_defaults(builder, "network", transport_defaults[given->transport]);
    const struct chosen routing = catalogue_choose(builder, given, FAMILY_ROUTING, given->routing.position);
    const struct chosen discipline = catalogue_choose(builder, given, FAMILY_DISCIPLINE, given->discipline.position);
    if (given->transport == TRANSPORT_ROCE && routing.position != ROUTING_ECMP)
        wd_default(builder, "recovery", "selective", "network");

    struct settings *settings = wd_alloc(builder, 1, sizeof *settings);
    *settings = *given;
    settings->rdma.control = control;
    settings->tcp.chosen = (const struct congestion_control *)tcp.algorithm;
    settings->tcp.control_parameters = tcp.parameters;
    settings->routing = routing;
    settings->discipline = discipline;
    check(builder, settings);
    return settings;
}
