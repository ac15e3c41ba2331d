/* A switch under roce and ndp, which is nothing but its ports. It keeps the frames that it sends in an outbox, and
 * emits them in one firing when the first can wait no longer. So a hop costs little more than one external transition.
 */
#include "network/ports/wire.h"

static void switch_init(wd_context *ctx, void *state) {
    ports_init(ctx, state);
}

static wd_time switch_time_advance(wd_context *ctx, const void *state) {
    const wd_time firing = ports_next_firing(state);
    return firing == WD_NEVER ? WD_NEVER : firing - wd_now(ctx);
}

static void switch_internal(wd_context *ctx, void *state) {
    ports_forget_emitted(state);
    ports_advance(ctx, state);
}

static void switch_print(wd_context *ctx, const void *state) {
    const struct ports *ports = state;
    struct node_name name;
    wd_print(ctx, "node %s holds %lld B", topology_name(&fabric_of(ctx)->topology, ports->node, &name),
             (long long)ports_queued_bytes(ctx, ports));
}

static void switch_report(wd_context *ctx, const void *state) {
    ports_report(ctx, state);
}

static void switch_observe(wd_context *ctx, const void *state, double *values) {
    const struct ports *ports = state;
    values[0] = (double)ports_queued_bytes(ctx, ports);
    values[1] = ports->pausing_count;
}

const wd_atomic frame_switch_type = {
    .name = "FrameSwitch",
    .inputs = WD_NAMES("in[]"),
    .outputs = WD_NAMES("out[]"),
    .state_size = sizeof(struct ports),
    .init = switch_init,
    .time_advance = switch_time_advance,
    .output = ports_emit,
    .internal = switch_internal,
    .external = ports_pass_on,
    .print_state = switch_print,
    .print_output = frame_print,
    .report = switch_report,
    .tables = WD_TABLES(PORTS_TABLES),
    .load = node_load,
    .observables = (const wd_observable[]){{"queued_bytes"}, {"paused_queues"}, {0}},
    .observe = switch_observe,
    .observables_change = WD_WITH_TIME,
    .series = WD_SERIES(&ports_series),
};
