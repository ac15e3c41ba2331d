/* Generated traffic. It depends on the seed alone. */
#include "network/loading.h"
#include "network/traffic/generator.h"

#include <math.h>
#include <string.h>

/* In [0, 1). */
static double draw(struct generator *generator, enum stream stream) {
    return (double)(wd_build_random(generator->builder, stream, generator->draws[stream]++) >> 11) * 0x1p-53;
}

uint32_t draw_below(struct generator *generator, uint32_t bound) {
    return (uint32_t)(draw(generator, STREAM_PAIRS) * bound);
}

int64_t draw_size(struct generator *generator) {
    if (generator->workload.count == 0)
        return llround(generator->settings->bytes);
    return workload_quantile(&generator->workload, draw(generator, STREAM_SIZES));
}

wd_time draw_start(struct generator *generator) {
    return (wd_time)(draw(generator, STREAM_STARTS) * (double)generator->settings->spread);
}

static void add_flow(struct generator *generator, uint32_t source, uint32_t destination, wd_time start) {
    draft_add_flow(&generator->draft,
                   plain_flow(generator->hosts[source], generator->hosts[destination], draw_size(generator), start));
}

static void add_spread_flow(struct generator *generator, uint32_t source, uint32_t destination) {
    add_flow(generator, source, destination, draw_start(generator));
}

/* Sattolo's shuffle gives a single cycle, so no host draws itself. */
static void permutation(struct generator *generator) {
    uint32_t *targets = wd_scratch(generator->builder, NULL, generator->host_count, sizeof *targets);
    for (uint32_t host = 1; host < generator->host_count; host++) {
        const uint32_t other = draw_below(generator, host);
        targets[host] = targets[other];
        targets[other] = host;
    }
    for (uint32_t host = 0; host < generator->host_count; host++)
        add_spread_flow(generator, host, targets[host]);
}

static void pairs(struct generator *generator) {
    const uint32_t half = generator->host_count / 2;
    for (uint32_t host = 0; host < half; host++)
        add_spread_flow(generator, host, half + host);
}

/* The first hosts send to the last, so that on a dumbbell they cross the bottleneck. */
static void incast(struct generator *generator) {
    const char *size = generator->variant;
    const uint32_t others = generator->host_count - 1;
    uint32_t senders = others;
    if (*size != '\0' && (read_sizes(size, &senders, 1) == 0 || senders > others))
        wd_refuse(generator->builder, "network: parameter flows: incast%s needs 1 to %u senders", size, others);
    for (uint32_t host = 0; host < senders; host++)
        add_spread_flow(generator, host, others);
}

/* All hosts' arrivals merged into one process, so that flows are numbered in order of their start. */
static void poisson(struct generator *generator) {
    const struct settings *settings = generator->settings;
    const struct topology *topology = generator->topology;
    double *capacities = wd_scratch(generator->builder, NULL, topology->node_count, sizeof *capacities);
    for (const struct link *link = topology->links; link < topology->links + topology->link_count; link++)
        for (size_t end = 0; end < 2 && link->ends[0] != link->ends[1]; end++)
            capacities[link->ends[end]] += link->rate;
    double *shares = wd_scratch(generator->builder, NULL, generator->host_count, sizeof *shares);
    double capacity = 0;
    for (uint32_t host = 0; host < generator->host_count; host++)
        shares[host] = capacity += capacities[generator->hosts[host]];

    const double mean_bytes = generator->workload.count ? workload_mean(&generator->workload) : settings->bytes;
    const double per_tick = settings->load * capacity / (8 * mean_bytes) / wd_ticks_per_unit(generator->builder);
    const double duration = (double)settings->duration;
    if (per_tick * duration > MOST_FLOWS)
        wd_refuse(generator->builder, "network: this load and duration give about %.3g flows; the limit is %d",
                  per_tick * duration, MOST_FLOWS);
    for (double time = 0; per_tick > 0;) {
        time -= wd_math_log(1 - draw(generator, STREAM_STARTS)) / per_tick;
        if (time >= duration)
            break;
        const double share = draw(generator, STREAM_PAIRS) * capacity;
        uint32_t source = 0;
        for (uint32_t last = generator->host_count - 1; source < last;) {
            const uint32_t middle = source + (last - source) / 2;
            if (shares[middle] <= share)
                source = middle + 1;
            else
                last = middle;
        }
        const uint32_t other = draw_below(generator, generator->host_count - 1);
        add_flow(generator, source, other + (other >= source), (wd_time)time);
    }
    if (generator->draft.flows.count == 0)
        wd_notice(generator->builder, "network: no flow starts at this load within this duration");
}

static void prepare(struct generator *generator) {
    const struct hosts hosts = topology_hosts(generator->builder, generator->topology);
    generator->hosts = hosts.nodes;
    generator->host_count = hosts.count;
    if (generator->host_count < 2)
        wd_refuse(generator->builder, "network: traffic needs two hosts, and the topology has %u",
                  generator->host_count);
    if (generator->settings->workload) {
        wd_reader input = wd_reader_open(generator->builder, generator->settings->workload);
        generator->workload = workload_read(&input);
        wd_notice(generator->builder, "%s: the mean flow has %.0f bytes", input.path,
                  workload_mean(&generator->workload));
    }
}

struct pattern {
    const char *name;
    void (*generate)(struct generator *generator);
    bool has_variants;
};

/* NULL if the text names none. */
static const struct pattern *find_pattern(const char *text) {
    static const struct pattern patterns[] = {
        {"permutation", permutation},
        {"pairs", pairs},
        {"poisson", poisson},
        {"incast", incast, true},
        {"all-reduce", generate_all_reduce, true},
        {"all-to-all", generate_all_to_all, true},
    };
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++) {
        const char *variant = after_name(text, patterns[i].name);
        if (variant && (*variant == '\0' || patterns[i].has_variants))
            return &patterns[i];
    }
    return NULL;
}

bool names_pattern(const char *text) {
    return find_pattern(text) != NULL;
}

bool flows_generate(wd_builder *builder, const char *pattern, const struct settings *settings,
                    const struct topology *topology, struct flows *flows) {
    const struct pattern *found = find_pattern(pattern);
    if (!found)
        return false;
    const wd_reader origin = {builder, "network: parameter flows"};
    struct generator generator = {builder, settings, topology, after_name(pattern, found->name), .draft = {&origin}};
    prepare(&generator);
    found->generate(&generator);
    *flows = draft_finish(&generator.draft);
    return true;
}
