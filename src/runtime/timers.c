/* A timer holds its deadline plus one, so that zero is off and, less one, later than any deadline. */
#include "runtime/context.h"

void wd_timer_set(wd_context *ctx, wd_timer *timer, wd_time delay) {
    if (UNLIKELY(delay < 0))
        wd_fail(ctx, "a timer is set with a negative delay (%lld ticks)", (long long)delay);
    context_note_field(ctx, FIELD_TIMER, timer, 0);
    timer->opaque = delay == WD_NEVER ? 0 : (uint64_t)context_arrival(ctx, delay, 0) + 1;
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
