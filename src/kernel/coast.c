#include "kernel/coast.h"

#include "kernel/kernel.h"
#include "runtime/transition.h"

static void route_nowhere(wd_context *ctx, const wd_message *output, wd_time delay) {
}

static void stop_nothing(wd_context *ctx) {
}

/* The transition did not fail the first time, so it depends on more than its state and input. */
static void emit_only_failure(wd_context *ctx, enum effect_kind kind, const void *data, size_t size) {
    if (kind != EFFECT_ERROR)
        return;
    bytes reason = {0};
    bytes_append(&reason, data, size);
    bytes_append_text(&reason, "; this happened only when the transition was repeated after a rollback, so it depends "
                               "on something outside its state, such as a global: run the check command");
    course_abort(&lp_of(ctx)->course, &reason);
    execution_interrupt(&lp_of(ctx)->execution);
    bytes_free(&reason);
}

static NEVER_INLINE void repeat(wd_context *ctx, struct atomic *atomic, const wd_message *input, uint32_t sender) {
    if (setjmp(ctx->escape))
        return;
    if (input) {
        transition_external(ctx, atomic, input, sender);
    } else {
        transition_output(ctx, atomic);
        transition_internal(ctx, atomic);
    }
}

void coast_forward(wd_context *ctx, struct atomic *atomic, wd_time now, const wd_message *input, uint32_t sender) {
    void (*const route)(wd_context *, const wd_message *, wd_time) = ctx->route;
    void (*const emit)(wd_context *, enum effect_kind, const void *, size_t) = ctx->emit;
    void (*const stop)(wd_context *) = ctx->stop;
    struct undo_log *const undo = ctx->undo;
    const bool was_speculative = ctx->is_speculative;
    const wd_time present = ctx->now;
    jmp_buf escape;
    memcpy(escape, ctx->escape, sizeof escape);

    ctx->route = route_nowhere;
    ctx->emit = emit_only_failure;
    ctx->stop = stop_nothing;
    ctx->undo = NULL;
    ctx->is_speculative = false;
    ctx->now = now;
    repeat(ctx, atomic, input, sender);
    lp_note(lp_of(ctx), MECHANISM_COASTING);

    memcpy(ctx->escape, escape, sizeof escape);
    ctx->route = route;
    ctx->emit = emit;
    ctx->stop = stop;
    ctx->undo = undo;
    ctx->is_speculative = was_speculative;
    ctx->now = present;
    ctx->phase = PHASE_NONE;
}
