/* Sets timers. The calls that only read them are in warpdevs/inline.h. */
#include "runtime/context.h"

/* wd_keep_timer must not keep a firing that comes after the new deadline, nor the firing that the old one asked for.
 * A timer outside the state may be a local variable, with no old deadline to read. */
static void limit_kept_firing(wd_context *ctx, const wd_timer *timer, wd_time deadline) {
    if (!ctx->has_set_timer || deadline < ctx->latest_kept_firing)
        ctx->latest_kept_firing = deadline;
    ctx->has_set_timer = true;
    if ((uintptr_t)timer - (uintptr_t)ctx->atomic->state >= ctx->atomic->behaviour->type->state_size)
        return;
    const wd_time old = wd_timer_deadline(*timer);
    if (old >= ctx->now && old < deadline)
        ctx->latest_kept_firing = MIN(ctx->latest_kept_firing, old - 1);
}

void wd_timer_set(wd_context *ctx, wd_timer *timer, wd_time delay) {
    if (UNLIKELY(delay < 0))
        wd_fail(ctx, "a timer is set with a negative delay (%lld ticks)", (long long)delay);
    context_note_field(ctx, FIELD_TIMER, timer, 0);
    const wd_time deadline = delay == WD_NEVER ? WD_NEVER : context_tick_after(ctx, (uint64_t)delay);
    if (ctx->phase == PHASE_EXTERNAL)
        limit_kept_firing(ctx, timer, deadline);
    timer->opaque = deadline == WD_NEVER ? 0 : (uint64_t)deadline + 1;
}
