#include "network/traffic/traffic.h"

#include "network/loading.h"

#include <unistd.h>

struct request {
    const struct settings *settings;
    const struct topology *topology;
};

static const char *pattern_of(const struct settings *settings) {
    if (settings->flows)
        return settings->flows;
    if (settings->workload)
        return "poisson";
    return after_name(settings->topology, "dumbbell") ? "pairs" : "permutation";
}

static struct flows read_file(wd_builder *builder, const struct settings *settings, const struct topology *topology) {
    if (access(settings->flows, F_OK) != 0)
        wd_refuse(builder,
                  "network: parameter flows: \"%s\" is not a file, nor one of permutation, pairs, incast, incast:N "
                  "and poisson",
                  settings->flows);
    if (settings->workload)
        wd_refuse(builder, "network: a file of flows gives their sizes, so it cannot be combined with a workload");
    wd_reader input = wd_reader_open(builder, settings->flows);
    return flows_read(&input, topology);
}

static void *load(wd_builder *builder, const void *argument, size_t *size) {
    const struct request *request = argument;
    struct flows flows;
    if (!flows_generate(builder, pattern_of(request->settings), request->settings, request->topology, &flows))
        flows = read_file(builder, request->settings, request->topology);
    return wd_loader_result(builder, flows.items, flows.count * sizeof *flows.items, size);
}

struct flows flows_load(wd_builder *builder, const struct settings *settings, const struct topology *topology) {
    size_t size = 0;
    const struct flow *items = wd_load(builder, load, &(struct request){settings, topology}, &size);
    return (struct flows){(struct flow *)items, size / sizeof *items};
}
