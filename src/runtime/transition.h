/* Runs an atomic's functions for one transition. When to do so is the engine's business. */
#pragma once

#include "base/hash.h"
#include "runtime/context.h"

ALWAYS_INLINE void transition_begin(wd_context *ctx, struct atomic *atomic, enum phase phase) {
    ctx->atomic = atomic;
    if (UNLIKELY(ctx->now == TICK_TOO_FAR))
        context_fail_overflow(ctx);
    /* As context_set_phase, but so that the compiler can join the two stores. */
    atomic_signal_fence(memory_order_seq_cst);
    ctx->phase = phase;
    ctx->random_left = 0;
}

ALWAYS_INLINE wd_time transition_next_firing(wd_context *ctx, wd_time (*time_advance)(wd_context *, const void *)) {
    ctx->phase = PHASE_TIME_ADVANCE;
    const wd_time advance = time_advance(ctx, ctx->atomic->state);
    if (advance == WD_NEVER)
        return WD_NEVER;
    /* As in context_tick_after. A negative advance is huge when unsigned. */
    const uint64_t tick = (uint64_t)ctx->now + (uint64_t)advance;
    if (UNLIKELY(is_either_large((uint64_t)advance, tick)))
        return context_unusual_firing(ctx, advance);
    return (wd_time)tick;
}

/* The model's functions have returned. */
ALWAYS_INLINE void transition_end(wd_context *ctx, const wd_message *input, bool initial) {
    context_set_phase(ctx, PHASE_NONE);
    if (UNLIKELY(ctx->has_aftermath))
        context_settle(ctx, input, initial);
}

static inline void transition_init(wd_context *ctx, struct atomic *atomic) {
    transition_begin(ctx, atomic, PHASE_INIT);
    atomic->behaviour->init(ctx, atomic->state);
    atomic->progress.next = transition_next_firing(ctx, atomic->behaviour->time_advance);
    transition_end(ctx, NULL, true);
}

ALWAYS_INLINE void transition_output(wd_context *ctx, struct atomic *atomic) {
    ctx->chosen = SIZE_MAX;
    transition_begin(ctx, atomic, PHASE_OUTPUT);
    atomic->behaviour->output(ctx, atomic->state);
}

/* Follows transition_output. */
ALWAYS_INLINE void transition_internal(wd_context *ctx, struct atomic *atomic) {
    ctx->phase = PHASE_INTERNAL;
    atomic->behaviour->internal(ctx, atomic->state);
    atomic->progress.next = transition_next_firing(ctx, atomic->behaviour->time_advance);
    atomic->progress.last = ctx->now;
    atomic->progress.digest = hash_step(atomic->progress.digest, ~(uint64_t)ctx->now);
    transition_end(ctx, NULL, false);
}

ALWAYS_INLINE void transition_external(wd_context *ctx, struct atomic *atomic, const wd_message *input,
                                       uint32_t sender) {
    transition_begin(ctx, atomic, PHASE_EXTERNAL);
    atomic->behaviour->external(ctx, atomic->state, input);
    if (!context_keeps_firing(ctx, atomic->progress.next))
        atomic->progress.next = transition_next_firing(ctx, atomic->behaviour->time_advance);
    ctx->keep_timer = ctx->has_set_timer = false;
    atomic->progress.last = ctx->now;
    const uint64_t timed = hash_step(atomic->progress.digest, (uint64_t)ctx->now) + input->port;
    atomic->progress.digest = hash_step(timed, (uint64_t)sender << 32 | input->index);
    transition_end(ctx, input, false);
}
