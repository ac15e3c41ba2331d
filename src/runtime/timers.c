/* A timer holds its deadline plus one, so that zero is off and, less one, later than any deadline. */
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

void wd_timer_cancel(wd_timer *timer) {
    timer->opaque = 0;
}

wd_time wd_timer_deadline(wd_timer timer) {
    return (wd_time)MIN(timer.opaque - 1, WD_NEVER);
}

size_t wd_timers_first(const wd_timer *timers, size_t count) {
    size_t first = count;
    uint64_t earliest = UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        if (timers[i].opaque - 1 < earliest) {
            earliest = timers[i].opaque - 1;
            first = i;
        }
    }
    return first;
}

wd_time wd_timers_advance(const wd_context *ctx, const wd_timer *timers, size_t count) {
    const size_t first = wd_timers_first(timers, count);
    return first == count ? WD_NEVER : wd_timer_deadline(timers[first]) - ctx->now;
}
