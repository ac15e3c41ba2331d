/* The ports that the parameter `watch_ports` chooses, whose figures --sample writes against time. */
#pragma once

#include "network/fabric.h"

#define PORT_SERIES_FILE "port-samples.csv"

struct port_sample {
    double packets, bytes; /* waiting */
    /* So far. */
    double sent_bits, paused_time, pauses, drops, marks, trims;
};

typedef struct port_sample port_sampler(wd_context *ctx, const void *state, uint32_t port);

extern const wd_observable port_sample_columns[];

/* By port, whether it is chosen. NULL if the list is. */
const bool *watch_choose(wd_builder *builder, const struct fabric *fabric, const char *list);
bool watch_has_node(const struct fabric *fabric, uint32_t node);
/* A series' `chooses`, for an array of nodes. */
bool watch_chooses(const void *parameters, uint32_t index);
/* Adds a row for each chosen port of the node. */
void watch_sample_node(wd_context *ctx, const void *state, uint32_t node, port_sampler *sampler);
