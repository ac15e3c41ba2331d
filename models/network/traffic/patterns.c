/* Generated traffic. It depends on the seed alone. */
#include "network/loading.h"
#include "network/traffic/traffic.h"

#include <math.h>

/* Streams of wd_build_random, apart so that a change of sizes leaves the pairs as they are. */
enum stream { STREAM_PAIRS = 1, STREAM_SIZES, STREAM_STARTS, STREAM_END };

struct generator {
    wd_builder *builder;
    const struct settings *settings;
    const struct topology *topology;
    struct workload workload; /* no points if all flows have settings->bytes */
    uint32_t *hosts;
    uint32_t host_count;
    uint64_t draws[STREAM_END];
    struct flows flows;
};

/* In [0, 1). */
static double draw(struct generator *generator, enum stream stream) {
    return (double)(wd_build_random(generator->builder, stream, generator->draws[stream]++) >> 11) * 0x1p-53;
}

static uint32_t draw_below(struct generator *generator, uint32_t bound) {
    return (uint32_t)(draw(generator, STREAM_PAIRS) * bound);
}

static void add_flow(struct generator *generator, uint32_t source, uint32_t destination, wd_time start) {
    struct flows *flows = &generator->flows;
    const int64_t bytes = generator->workload.count
                              ? workload_quantile(&generator->workload, draw(generator, STREAM_SIZES))
                              : llround(generator->settings->bytes);
    flows->items = wd_reader_grow(&(wd_reader){generator->builder}, flows->items, flows->count, sizeof *flows->items);
    flows->items[flows->count++] = (struct flow){generator->hosts[source], generator->hosts[destination], bytes, start,
                                                 .priority = DEFAULT_PRIORITY};
}

static void add_spread_flow(struct generator *generator, uint32_t source, uint32_t destination) {
    add_flow(generator, source, destination,
             (wd_time)(draw(generator, STREAM_STARTS) * (double)generator->settings->spread));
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
static void incast(struct generator *generator, const char *size) {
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
    if (generator->flows.count == 0)
        wd_notice(generator->builder, "network: no flow starts at this load within this duration");
}

static void prepare(struct generator *generator) {
    const struct topology *topology = generator->topology;
    generator->hosts = wd_scratch(generator->builder, NULL, topology->node_count, sizeof *generator->hosts);
    for (uint32_t node = 0; node < topology->node_count; node++)
        if (topology->nodes[node].role & ROLE_HOST)
            generator->hosts[generator->host_count++] = node;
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

bool flows_generate(wd_builder *builder, const char *pattern, const struct settings *settings,
                    const struct topology *topology, struct flows *flows) {
    const char *incast_size = after_name(pattern, "incast");
    void (*const plain)(struct generator *) = strcmp(pattern, "permutation") == 0 ? permutation
                                              : strcmp(pattern, "pairs") == 0     ? pairs
                                              : strcmp(pattern, "poisson") == 0   ? poisson
                                                                                  : NULL;
    if (!plain && !incast_size)
        return false;
    struct generator generator = {builder, settings, topology};
    prepare(&generator);
    if (plain)
        plain(&generator);
    else
        incast(&generator, incast_size);
    *flows = generator.flows;
    return true;
}
