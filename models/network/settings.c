/* Defaults that depend on other parameters, and combinations that make no sense. */
#include "network/catalogue.h"

#include <string.h>

struct preset {
    const char *name, *text;
};

static const struct preset roce_presets[] = {{"mtu", "1000"}, {"pfc", "dynamic"}, {"min_rto", "1ms"}, {0}};
static const struct preset ndp_presets[] = {
    {"mtu", "4000"}, {"header", "64"},     {"ack_size", "64"}, {"discipline", "trim"},
    {"queue", "15"}, {"routing", "spray"}, {"min_rto", "1ms"}, {0}};

static void apply_presets(wd_builder *builder, const struct preset *presets) {
    for (; presets->name; presets++)
        wd_default(builder, presets->name, presets->text, "network");
}

static void require_transport(wd_builder *builder, const struct settings *settings, bool is_set, const char *name,
                              enum transport transport) {
    static const char *const names[] = {"tcp", "roce", "ndp"};
    if (is_set && settings->transport != (int)transport)
        wd_refuse(builder, "network: parameter %s: it needs transport=%s, and this run has %s", name, names[transport],
                  names[settings->transport]);
}

static void check(wd_builder *builder, const struct settings *settings) {
    const struct rdma_options *rdma = &settings->rdma;
    const char *tcp = settings->tcp.chosen->about.name;
    const bool has_default_tcp = tcp && strcmp(tcp, "newreno") == 0;
    if (settings->core_rate != 0 && settings->core_rate < LEAST_RATE)
        wd_refuse(builder, "network: parameter core_rate: it is below the least value, %g", LEAST_RATE);
    require_transport(builder, settings, strcmp(rdma->control.algorithm->name, "none") != 0, "cc", TRANSPORT_ROCE);
    require_transport(builder, settings, rdma->window != WINDOW_NONE, "window", TRANSPORT_ROCE);
    require_transport(builder, settings, !rdma->is_paced, "pacing", TRANSPORT_ROCE);
    require_transport(builder, settings, rdma->ack_priority != ACKS_HIGH, "ack_priority", TRANSPORT_ROCE);
    require_transport(builder, settings, rdma->recovery != RECOVERY_GO_BACK_N, "recovery", TRANSPORT_ROCE);
    require_transport(builder, settings, !has_default_tcp, "tcp", TRANSPORT_TCP);
    require_transport(builder, settings, settings->pcap, "pcap", TRANSPORT_TCP);
}

/* An earlier default wins, and each step may depend on those before it. */
const struct settings *settings_complete(wd_builder *builder, const struct settings *given) {
    const struct chosen control = catalogue_choose(builder, given, FAMILY_CC, given->rdma.control.position);
    if (strcmp(control.algorithm->name, "none") != 0)
        wd_default(builder, "transport", "roce", "network");
    const struct chosen tcp = catalogue_choose(builder, given, FAMILY_TCP, given->tcp.control);
    if (given->transport != TRANSPORT_TCP)
        apply_presets(builder, given->transport == TRANSPORT_ROCE ? roce_presets : ndp_presets);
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
