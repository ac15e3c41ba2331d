/* The files of finished flows and of pauses, as HPCC's simulator writes them and its scripts read them. */
#pragma once

#include "network/fabric.h"

/* Declares those that the settings name, and sets the fabric's `hpcc_output` if there are any. */
void hpcc_output_declare(wd_builder *builder, struct fabric *fabric, const struct settings *settings);

/* A flow whose sender has just had the last acknowledgement. */
struct finished_flow {
    uint32_t number;
    wd_time start;
    wd_time base_rtt;  /* its own: twice its path's delays, and a payload's time on each link */
    double least_rate; /* on its path */
};

/* These do nothing if their file is not wanted. */
void hpcc_write_fct(wd_context *ctx, const struct fabric *fabric, const struct finished_flow *finished);
/* When a pause or a resume arrives at one of the node's ports, which goes by its position in the fabric's `ports`. */
void hpcc_write_pause(wd_context *ctx, const struct fabric *fabric, uint32_t node, uint32_t port, bool is_pause);
