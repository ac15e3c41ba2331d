/* The flows of a run, generated or read from a file. */
#pragma once

#include "network/topology/topology.h"

enum { MOST_FLOWS = 50000000 };

struct flow {
    uint32_t source, destination;
    int64_t bytes;
    wd_time start;
};

struct flows {
    struct flow *items;
    size_t count;
};

/* A distribution of flow sizes in bytes, linear between its points. */
struct workload {
    wd_cdf_point *points;
    size_t count;
};

/* What the settings ask for. It lasts for the run. */
struct flows flows_load(wd_builder *builder, const struct settings *settings, const struct topology *topology);

/* The results of these three are wd_scratch memory. */
/* CSV or HPCC's text form, whichever the file holds. */
struct flows flows_read(wd_reader *input, const struct topology *topology);
/* False if `pattern` names none. */
bool flows_generate(wd_builder *builder, const char *pattern, const struct settings *settings,
                    const struct topology *topology, struct flows *flows);
struct workload workload_read(wd_reader *input);

double workload_mean(const struct workload *workload);
/* The size that this fraction of flows is below. */
int64_t workload_quantile(const struct workload *workload, double fraction);
