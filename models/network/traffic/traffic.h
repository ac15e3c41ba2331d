/* The flows of a run, generated or read from a file. */
#pragma once

#include "network/topology/topology.h"

enum { MOST_FLOWS = 50000000, MOST_TASKS = 200000000 };

/* HPCC's files put all their data in this class, of the eight that PFC has, and send it to this port. */
enum { DEFAULT_PRIORITY = 3, PRIORITY_COUNT = 8, DEFAULT_PORT = 100 };

/* What a signal goes to: nothing, a flow, which it starts, or a task. See schedule.h. */
typedef uint32_t signal_target;
#define NO_TARGET 0U

struct flow {
    uint32_t source, destination;
    int64_t bytes;
    wd_time start;             /* WD_NEVER if a signal starts it */
    signal_target on_sent;     /* signalled by the source, when it has the last acknowledgement */
    signal_target on_received; /* signalled by the destination, when it has every byte */
    int32_t pull_order;        /* an NDP receiver pulls the flows with the least first */
    uint16_t port;             /* the destination's, for HPCC's output */
    uint8_t priority;          /* its class in the switches, below PRIORITY_COUNT */
};

struct task;

/* A host that signals another directly. */
struct signal_wire {
    uint32_t from, to;
};

/* What the flows wait for. All counts are 0 if each flow has its start. */
struct schedule {
    struct task *tasks;
    signal_target *targets;    /* of the tasks */
    uint32_t *first_tasks;     /* those that wait for nothing, sorted by host */
    struct signal_wire *wires; /* sorted, and without repeats */
    uint32_t task_count, target_count, first_task_count, wire_count;
    uint8_t wildcards;   /* a bit for each enum wildcard that some receive has */
    bool is_used;        /* some flow has a target, or there are tasks */
    bool has_operations; /* it has the sends, receives and computations of GOAL */
};

struct flows {
    struct flow *items;
    size_t count;
    struct schedule schedule;
    uint32_t *failed_links; /* those that the flows' file has down from the start */
    uint32_t failed_link_count;
    bool has_endless_flows;
};

/* A distribution of flow sizes in bytes, linear between its points. */
struct workload {
    wd_cdf_point *points;
    size_t count;
};

/* What the settings ask for. It lasts for the run. */
struct flows flows_load(wd_builder *builder, const struct settings *settings, const struct topology *topology);

bool names_pattern(const char *text);
bool is_connection_matrix(const char *text);
bool is_goal(const char *text);

/* The results of these are wd_scratch memory. */
/* Whichever format the file holds. */
struct flows flows_read(wd_reader *input, const struct settings *settings, const struct topology *topology);
struct flows flows_read_connection_matrix(wd_reader *input, const struct settings *settings,
                                          const struct topology *topology);
struct flows flows_read_goal(wd_reader *input, const struct topology *topology);
/* False if `pattern` names none. */
bool flows_generate(wd_builder *builder, const char *pattern, const struct settings *settings,
                    const struct topology *topology, struct flows *flows);
struct workload workload_read(wd_reader *input);

double workload_mean(const struct workload *workload);
/* The size that this fraction of flows is below. */
int64_t workload_quantile(const struct workload *workload, double fraction);
