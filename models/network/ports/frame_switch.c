/* A switch under roce and ndp, which is nothing but its ports. */
#include "network/ports/ports.h"

static void switch_init(wd_context *ctx, void *state) {
    ports_init(ctx, state);
}

static wd_time switch_time_advance(wd_context *ctx, const void *state) {
    const wd_time deadline = ports_deadline(state);
    return deadline == WD_NEVER ? WD_NEVER : deadline - wd_now(ctx);
}

static void switch_internal(wd_context *ctx, void *state) {
    ports_advance(ctx, state);
}

INLINES_ITS_CALLS static void switch_external(wd_context *ctx, void *state, const wd_message *input) {
    const wd_time deadline = ports_deadline(state);
    ports_receive(ctx, state, input, NULL);
    if (ports_deadline(state) == deadline)
        wd_keep_timer(ctx);
}

static void switch_print(wd_context *ctx, const void *state) {
    const struct ports *ports = state;
    struct node_name name;
    wd_print(ctx, "node %s holds %lld B", topology_name(&fabric_of(ctx)->topology, ports->node, &name),
             (long long)ports->held_bytes);
}

static void switch_report(wd_context *ctx, const void *state) {
    ports_report(ctx, state);
}

static void switch_observe(wd_context *ctx, const void *state, double *values) {
    const struct ports *ports = state;
    values[0] = (double)ports->held_bytes;
    values[1] = ports->pausing_count;
}

const wd_atomic frame_switch_type = {
    .name = "FrameSwitch",
    .inputs = WD_NAMES("in[]"),
    .outputs = WD_NAMES("out[]"),
    .state_size = sizeof(struct ports),
    .init = switch_init,
    .time_advance = switch_time_advance,
    .internal = switch_internal,
    .external = switch_external,
    .print_state = switch_print,
    .print_output = frame_print,
    .report = switch_report,
    .replies = true,
    .tables = WD_TABLES(PORTS_TABLES),
    .load = node_load,
    .observables = (const wd_observable[]){{"queued_bytes"}, {"paused_queues"}, {0}},
    .observe = switch_observe,
    .series = WD_SERIES(&ports_series),
};
