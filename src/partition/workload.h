/* What a partition divides: each atomic's load, and the traffic between atomics. */
#pragma once

#include "partition/profile.h"

struct link {
    uint32_t from, to; /* places */
    float traffic;
    bool is_diffuse; /* one of many alike that join an atomic to nearly all others, which every partition cuts alike */
    wd_time delay;
};

/* A port array's links to evenly spaced receivers, from `first.to` on. Each has the traffic of the first. */
struct fan {
    struct link first;
    uint32_t step, receivers;
};

/* One wire of a lattice from each of some places in a row. Both ends of each link follow those of the last. */
struct ribbon {
    struct link first;
    uint32_t links;
};

typedef VECTOR(struct link) link_list;

struct workload {
    const struct model *model;
    float *loads; /* by place, all positive; in nanoseconds with a profile */
    double total_load;
    link_list declared;      /* the paths of couplings, with their hints */
    VECTOR(struct fan) fans; /* the same, and sorted by their receivers */
    link_list measured;      /* a profile's messages */
    bool is_measured;
    /* An outline has ribbons in place of its lattices' links, and equal loads. It serves only to measure a partition.
     */
    bool is_outline;
    VECTOR(struct ribbon) ribbons;
    wd_time least_diffuse_delay;
    wd_time typical_delay; /* about the median of those that are not zero */
};

enum workload_outcome { WORKLOAD_BUILT, WORKLOAD_TOO_LARGE, WORKLOAD_REFUSED };

/* The profile may be NULL. `memory` is for partitioning it as well. Only a refusal has a `problem`. */
enum workload_outcome workload_build(struct workload *workload, const struct model *model,
                                     const struct profile *profile, size_t memory, bytes *problem);
enum workload_outcome workload_outline(struct workload *workload, const struct model *model, size_t memory,
                                       bytes *problem);
void workload_free(struct workload *workload);
/* Of the links of its fans, only this share becomes edges of its graph. */
double workload_sampled_share(const struct workload *workload);
/* The memory that partitioning it takes. The time goes with that too. */
double workload_bytes(const struct workload *workload);

/* Whether the hierarchy shows, without being expanded, that no partition is better than equal blocks. */
bool model_is_featureless(const struct model *model);
bool model_has_load_hints(const struct model *model);
/* The avoidable cost of cutting a link. A message that has little or no delay is likelier to arrive late. */
float workload_cut_cost(const struct workload *workload, const struct link *link);

enum { DELAY_CLASSES = 64 };

/* 0 for no delay. Otherwise the delay is at least 2^(class - 1), and below twice that. */
static inline uint32_t delay_class(wd_time delay) {
    return delay == 0 ? 0 : 64 - (uint32_t)__builtin_clzll((uint64_t)delay);
}
