/* How a host of any transport starts its flows: at their times, or on a signal from the schedule. */
#pragma once

#include "network/fabric.h"
#include "network/traffic/schedule.h"

/* A host has these ports after `in` and `out`. */
enum { SIGNAL_PORT = 1 };
#define SIGNAL_INPUT "signalled"
#define SIGNAL_OUTPUTS "signal[]"

/* Moves the position, which is among the fabric's outgoing flows, past those that have no path. Returns the start of
 * the flow there, or WD_NEVER. */
wd_time next_timed_start(const struct fabric *fabric, uint32_t node, uint32_t *position);
/* Does what the schedule has due, up to the next flow that it starts. False once nothing is due. */
bool next_signalled_flow(wd_context *ctx, struct progress *progress, const struct fabric *fabric, uint32_t *flow);
void take_signal(wd_context *ctx, struct progress *progress, const wd_message *input);
void print_signal(wd_context *ctx, const wd_message *output);
