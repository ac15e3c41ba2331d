#include "network/signals.h"

wd_time next_timed_start(const struct fabric *fabric, uint32_t node, uint32_t *position) {
    const uint32_t end = fabric->outgoing.first[node + 1];
    while (*position < end && fabric->routes[fabric->outgoing.items[*position]].there == NO_ROUTE)
        ++*position;
    return *position < end ? fabric->flows.items[fabric->outgoing.items[*position]].start : WD_NEVER;
}

bool next_signalled_flow(wd_context *ctx, struct progress *progress, const struct fabric *fabric, uint32_t *flow) {
    struct errand errand;
    while (progress_next_errand(ctx, progress, &fabric->flows, &errand)) {
        if (!errand.starts_flow) {
            wd_reply(ctx, SIGNAL_PORT, errand.wire, 0, &errand.target, sizeof errand.target);
        } else if (fabric->routes[errand.flow].there != NO_ROUTE) {
            *flow = errand.flow;
            return true;
        }
    }
    return false;
}

static signal_target target_in(wd_context *ctx, const wd_message *message) {
    return *(const signal_target *)wd_payload(ctx, message, sizeof(signal_target));
}

void take_signal(wd_context *ctx, struct progress *progress, const wd_message *input) {
    progress_signal(ctx, progress, target_in(ctx, input));
}

void print_signal(wd_context *ctx, const wd_message *output) {
    const signal_target target = target_in(ctx, output);
    wd_print(ctx, "signal to %s %u", is_flow_target(target) ? "flow" : "task", target_number(target));
}
