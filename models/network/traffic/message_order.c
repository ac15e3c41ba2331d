#include "network/traffic/schedule.h"

#include <assert.h>

static signal_target *edit(wd_context *ctx, wd_map *map, uint64_t key) {
    return wd_map_edit(ctx, map, key, sizeof(signal_target));
}

void order_note_send(wd_context *ctx, struct message_order *order, const struct schedule *schedule,
                     signal_target message) {
    const struct task *arrival = &schedule->tasks[target_number(message)];
    assert(arrival->kind == TASK_ARRIVAL);
    const bool tags_may_mix = schedule->wildcards & (1U << WILD_TAG | 1U << WILD_BOTH);
    signal_target *latest =
        edit(ctx, &order->latest, (uint64_t)arrival->host << 32 | (tags_may_mix ? ANY_TAG : arrival->envelope.tag));
    const signal_target predecessor = *latest;
    *latest = message;
    order_note_predecessor(ctx, order, message, predecessor);
}

signal_target order_predecessor(wd_context *ctx, const struct message_order *order, signal_target message) {
    const signal_target *predecessor = wd_map_find(ctx, &order->predecessors, message);
    return predecessor ? *predecessor : NO_TARGET;
}

void order_note_predecessor(wd_context *ctx, struct message_order *order, signal_target message,
                            signal_target predecessor) {
    if (predecessor != NO_TARGET)
        *edit(ctx, &order->predecessors, message) = predecessor;
}

bool order_admits(wd_context *ctx, struct message_order *order, signal_target message) {
    const signal_target predecessor = order_predecessor(ctx, order, message);
    if (predecessor == NO_TARGET)
        return true;
    wd_map_remove(ctx, &order->predecessors, message);
    if (wd_map_remove(ctx, &order->followers, predecessor))
        return true;
    *edit(ctx, &order->followers, predecessor) = message;
    return false;
}

signal_target order_pass(wd_context *ctx, struct message_order *order, signal_target message) {
    const signal_target follower = *edit(ctx, &order->followers, message);
    if (follower != NO_TARGET)
        wd_map_remove(ctx, &order->followers, message);
    return follower;
}
