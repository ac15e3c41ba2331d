#include "kernel/coast.h"

#include "runtime/transition.h"

static void route_nowhere(wd_context *ctx, const wd_message *output, wd_time delay) {
}
static void emit_nothing(wd_context *ctx, enum effect_kind kind, const void *data, size_t size) {
}
static void stop_nothing(wd_context *ctx) {
}

void coast_forward(wd_context *ctx, struct atomic *atomic, wd_time now, const wd_message *input, uint32_t sender) {
    void (*const route)(wd_context *, const wd_message *, wd_time) = ctx->route;
    void (*const emit)(wd_context *, enum effect_kind, const void *, size_t) = ctx->emit;
    void (*const stop)(wd_context *) = ctx->stop;
    struct undo_log *const undo = ctx->undo;
    const wd_time present = ctx->now;
    ctx->route = route_nowhere;
    ctx->emit = emit_nothing;
    ctx->stop = stop_nothing;
    ctx->undo = NULL;
    ctx->now = now;
    if (input) {
        transition_external(ctx, atomic, input, sender);
    } else {
        transition_output(ctx, atomic);
        transition_internal(ctx, atomic);
    }
    ctx->route = route;
    ctx->emit = emit;
    ctx->stop = stop;
    ctx->undo = undo;
    ctx->now = present;
    ctx->phase = PHASE_NONE;
}
