#include "network/traffic/traffic.h"

#include "network/loading.h"
#include "network/traffic/schedule.h"

#include <stdlib.h>
#include <string.h>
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
                  "network: parameter flows: \"%s\" is not a file, nor one of permutation, pairs, incast, incast:N, "
                  "poisson, all-reduce, all-reduce:tree, all-to-all and all-to-all:N",
                  settings->flows);
    if (settings->workload)
        wd_refuse(builder, "network: a file of flows gives their sizes, so it cannot be combined with a workload");
    wd_reader input = wd_reader_open(builder, settings->flows);
    return flows_read(&input, settings, topology);
}

/* A loader's bytes hold no pointers. So the flows travel as their struct, followed by the arrays that it points to. */
struct array {
    void *pointer; /* to the member that points to it */
    size_t size;
};

enum { ARRAYS = 6 };

/* Those with the strictest alignment come first. */
static void list_arrays(struct flows *flows, struct array *arrays) {
    struct schedule *schedule = &flows->schedule;
    const struct array all[ARRAYS] = {
        {&flows->items, flows->count * sizeof *flows->items},
        {&schedule->tasks, schedule->task_count * sizeof *schedule->tasks},
        {&schedule->targets, schedule->target_count * sizeof *schedule->targets},
        {&schedule->first_tasks, schedule->first_task_count * sizeof *schedule->first_tasks},
        {&schedule->wires, schedule->wire_count * sizeof *schedule->wires},
        {&flows->failed_links, flows->failed_link_count * sizeof *flows->failed_links},
    };
    memcpy(arrays, all, sizeof all);
}

static void *pack(wd_builder *builder, struct flows flows, size_t *size) {
    struct array arrays[ARRAYS];
    list_arrays(&flows, arrays);
    *size = sizeof flows;
    for (size_t i = 0; i < ARRAYS; i++)
        *size += arrays[i].size;
    char *block = malloc(*size);
    if (!block)
        wd_refuse(builder, "network: there is no memory for %zu flows", flows.count);
    char *next = block + sizeof flows;
    for (size_t i = 0; i < ARRAYS; i++) {
        const void *items = NULL;
        memcpy(&items, arrays[i].pointer, sizeof items);
        if (arrays[i].size > 0)
            next = mempcpy(next, items, arrays[i].size);
        memset(arrays[i].pointer, 0, sizeof items);
    }
    return memcpy(block, &flows, sizeof flows);
}

static struct flows unpack(const char *block) {
    struct flows flows;
    memcpy(&flows, block, sizeof flows);
    struct array arrays[ARRAYS];
    list_arrays(&flows, arrays);
    const char *next = block + sizeof flows;
    for (size_t i = 0; i < ARRAYS; i++) {
        memcpy(arrays[i].pointer, &next, sizeof next);
        next += arrays[i].size;
    }
    return flows;
}

static void *load(wd_builder *builder, const void *argument, size_t *size) {
    const struct request *request = argument;
    struct flows flows;
    if (!flows_generate(builder, pattern_of(request->settings), request->settings, request->topology, &flows))
        flows = read_file(builder, request->settings, request->topology);
    return pack(builder, flows, size);
}

/* These are not refused, so that a sweep may vary the pattern and keep them. */
static void notice_idle_options(wd_builder *builder, const struct settings *settings) {
    const struct traffic_options *options = &settings->traffic;
    const char *pattern = pattern_of(settings);
    const bool is_all_reduce = after_name(pattern, "all-reduce");
    const bool is_tree = strcmp(pattern, "all-reduce:tree") == 0;
    const bool is_collective = is_all_reduce || after_name(pattern, "all-to-all");
    const struct {
        const char *name, *pattern;
        bool is_idle;
    } uses[] = {
        {"group_size", "all-reduce and all-to-all", options->group_size != 0 && !is_collective},
        {"host_order", "all-reduce and all-to-all", options->host_order != ORDER_CONSECUTIVE && !is_collective},
        {"chunks", "all-reduce:tree", options->chunks > 1 && !is_tree},
        {"ring_waits", "all-reduce:ring", options->ring_waits != RING_WAITS_RECEIVED && (!is_all_reduce || is_tree)},
    };
    for (size_t i = 0; i < sizeof uses / sizeof *uses; i++)
        if (uses[i].is_idle)
            wd_notice(builder, "network: %s has no effect on flows=%s; it is for %s", uses[i].name, pattern,
                      uses[i].pattern);
}

struct flows flows_load(wd_builder *builder, const struct settings *settings, const struct topology *topology) {
    notice_idle_options(builder, settings);
    const struct flows flows = unpack(wd_load(builder, load, &(struct request){settings, topology}, NULL));
    if (flows.has_endless_flows) {
        wd_default_until(builder, wd_parse_time(builder, "1ms", "htsim's end"));
        wd_notice(builder, "%s: a flow of size 0 never ends, so the run ends at --until, or else at 1 ms as in htsim",
                  settings->flows);
    }
    return flows;
}
