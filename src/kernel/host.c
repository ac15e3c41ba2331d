/* What a host program does to a logical process between its steps. */
#include "kernel/kernel.h"

static uint32_t host_place(const struct lp *lp) {
    return lp->options.model->root->atomics;
}

void lp_run_until(struct lp *lp, wd_time tick) {
    /* At tick 0, initialisation comes before the host's first input. */
    course_extend(&lp->course, (struct stamp){tick, tick == 0 ? order_delayed(host_place(lp)) : 0});
}

void lp_inject(struct lp *lp, wd_time tick, uint64_t serial, uint32_t receiver, const wd_message *input) {
    const struct message message = {.serial = serial,
                                    .port = (uint16_t)input->port,
                                    .receiver = population_address(&lp->population, receiver),
                                    .sender = host_place(lp),
                                    .slot = input->index,
                                    .size = (uint32_t)input->size};
    if (!(message.receiver & ADDRESS_REMOTE))
        pending_add(&lp->pending, tick, order_delayed(message.sender),
                    message_of_data(&lp->pending.messages, message, input->data));
}

size_t lp_visit_receivers(wd_context *ctx, const wd_message *output,
                          void (*visit)(void *argument, uint32_t place, wd_time delay), void *argument) {
    const struct route_span span = routes_find(&lp_of(ctx)->routes, ctx->atomic, output);
    for (const struct route *route = span.first; visit && route < span.end; route++)
        visit(argument, ctx->atomic->place + route->place, route->delay);
    return (size_t)(span.end - span.first);
}
