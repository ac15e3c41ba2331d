/* A switch under roce and ndp, which is nothing but its ports. It keeps the frames that it sends in an outbox, and
 * emits them in one firing when the first can wait no longer. So a hop costs little more than one external transition.
 *
 * In a large fabric, a port has left the cache by the time that its next frame comes. A busy switch there also collects
 * its arrivals in an inbox, and acts on them all as it fires. That changes no result. */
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
    enum { ARRIVALS_OF_A_BUSY_SWITCH = 8 }; /* within its lag */
    struct ports *ports = state;
    wire_forget_emitted(ports);
    ports_advance(ctx, ports);
    if (ports->may_collect && wd_now(ctx) - ports->reviewed_at >= ports->lag) {
        const int64_t lags = (wd_now(ctx) - ports->reviewed_at) / ports->lag;
        ports->collects = (ports->arrivals - ports->reviewed_arrivals) / ARRIVALS_OF_A_BUSY_SWITCH >= lags;
        ports->reviewed_at = wd_now(ctx);
        ports->reviewed_arrivals = ports->arrivals;
    }
}

INLINES_ITS_CALLS static void switch_external(wd_context *ctx, void *state, const wd_message *input) {
    struct ports *ports = state;
    const wd_time before[] = {ports->inbox_since, ports->emit_by, ports->next_due, ports->next_check};
    ports_receive(ctx, ports, input, NULL);
    if (((ports->inbox_since ^ before[0]) | (ports->emit_by ^ before[1]) | (ports->next_due ^ before[2]) |
         (ports->next_check ^ before[3])) == 0)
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
