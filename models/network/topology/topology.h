/* The graph of a network, generated or read from a file. */
#pragma once

#include "network/settings.h"
#include <warpdevs/input.h>

enum { MOST_NODES = 1 << 22, MOST_LINKS = 1 << 25, MOST_PODS = 128, MOST_SIDES = 8 };

#define NO_NODE UINT32_MAX

/* Bits. A router of a wide-area map is both a switch and a host. A switch in a server joins that server's GPUs. */
enum role { ROLE_SWITCH = 1, ROLE_HOST = 2, ROLE_IN_SERVER = 4 };

/* A fat-tree's switches, from the top of rack upwards. They are numbered in this order, after the hosts. */
enum tier { TIER_TOR, TIER_AGGREGATION, TIER_CORE, TIER_COUNT };

struct node {
    uint32_t name; /* a position in `names` */
    uint16_t pod;  /* the coupled model that holds it */
    uint16_t role;
};

/* Full duplex. */
struct link {
    uint32_t ends[2];
    double rate, loss;
    wd_time delay;
    uint32_t queue[2]; /* the bytes that may wait for it at each end; 0 leaves that to the settings */
};

/* Points into one block of memory, which is what a loader returns. */
struct topology {
    uint32_t node_count, link_count;
    struct node *nodes;
    struct link *links;
    uint32_t *by_name; /* the nodes, sorted */
    char *names;       /* NULL if nodes go by their numbers */
    uint32_t *sides;   /* of a generated torus, ending with 0 */
    uint32_t *tiers;   /* how many switches each has, if it is a fat-tree; its links then lead from ends[0] upwards */
    const void *block;
    size_t block_size;
};

struct hosts {
    uint32_t *nodes;
    uint32_t count;
};

struct tier_shape {
    uint32_t switches; /* in a pod; for the core, those above each aggregation switch, or 0 if there is no core */
    uint32_t bundle;   /* parallel links to each switch below */
    double rate;       /* of the links downwards */
    wd_time delay;
    uint32_t queue_up, queue_down; /* at the lower and the upper end of those links */
};

struct tree_shape {
    uint32_t pods, hosts_per_tor;
    struct tier_shape tiers[TIER_COUNT];
};

struct node_name {
    char digits[12];
};

/* Zeroed wd_scratch memory. The counts must be within the limits. */
struct topology topology_new(wd_builder *builder, uint32_t node_count, uint32_t link_count, size_t names_size);
/* Call once the names are set. Returns a node that repeats an earlier one's name, or NO_NODE. */
uint32_t topology_sort_names(const struct topology *topology);
/* NO_NODE if there is none. */
uint32_t topology_find(const struct topology *topology, const char *name);
const char *topology_name(const struct topology *topology, uint32_t node, struct node_name *buffer);
/* In order of their numbers, in wd_scratch memory. */
struct hosts topology_hosts(wd_builder *builder, const struct topology *topology);
/* Refuses a rate that is out of range. */
double topology_check_rate(const wd_reader *input, double rate);

/* What settings->topology names. It lasts for the run. */
struct topology topology_load(wd_builder *builder, const struct settings *settings);
/* Whichever format the file holds. */
struct topology topology_read(wd_reader *input, const struct settings *settings);

bool names_generated_topology(const char *text);
/* False if settings->topology names no generator. */
bool topology_generate(wd_builder *builder, const struct settings *settings, struct topology *topology);
/* The hops between two switches of a generated torus. */
uint32_t torus_distance(const struct topology *torus, uint32_t a, uint32_t b);
struct topology topology_of_tree(wd_builder *builder, const struct settings *settings, const struct tree_shape *shape);
struct topology topology_read_hpcc(wd_reader *input);
bool is_htsim_topology(const char *text);
struct topology topology_read_htsim(wd_reader *input, const struct settings *settings);
