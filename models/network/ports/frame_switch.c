/* A switch under roce and ndp, which is nothing but its ports. It collects the frames that it sends, and emits them
 * together in one firing when the first can wait no longer. So a hop costs little more than one external transition. */
#include "network/ports/wire.h"

static void switch_init(wd_context *ctx, void *state) {
    ports_init(ctx, state);
}

static wd_time switch_time_advance(wd_context *ctx, const void *state) {
    const struct ports *ports = state;
    const wd_time deadline = ports_deadline(ports);
    const wd_time firing = ports->emit_by < deadline ? ports->emit_by : deadline;
    return firing == WD_NEVER ? WD_NEVER : firing - wd_now(ctx);
}

INLINES_ITS_CALLS static void switch_output(wd_context *ctx, const void *state) {
    wire_emit(ctx, state);
}

static void switch_internal(wd_context *ctx, void *state) {
    wire_forget_emitted(state);
    ports_advance(ctx, state);
}

INLINES_ITS_CALLS static void switch_external(wd_context *ctx, void *state, const wd_message *input) {
    struct ports *ports = state;
    const wd_time emit_by = ports->emit_by;
    const wd_time next_due = ports->next_due;
    const wd_time next_check = ports->next_check;
    ports_receive(ctx, ports, input, NULL);
    if (((ports->emit_by ^ emit_by) | (ports->next_due ^ next_due) | (ports->next_check ^ next_check)) == 0)
        wd_keep_timer(ctx);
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
    .output = switch_output,
    .internal = switch_internal,
    .external = switch_external,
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
