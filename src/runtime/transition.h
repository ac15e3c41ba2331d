/* Runs an atomic's functions for one transition. When to do so is the engine's business. */
#pragma once

#include "base/hash.h"
#include "runtime/context.h"

ALWAYS_INLINE void transition_begin(wd_context *ctx, struct atomic *atomic, enum phase phase) {
    ctx->atomic = atomic;
    ctx->phase = phase;
    ctx->random_left = 0;
}

ALWAYS_INLINE wd_time transition_next_firing(wd_context *ctx, wd_time (*time_advance)(wd_context *, const void *)) {
    ctx->phase = PHASE_TIME_ADVANCE;
    const wd_time advance = time_advance(ctx, ctx->atomic->state);
    /* One test for both: a negative advance is huge when unsigned. */
    if (UNLIKELY((uint64_t)advance >= (uint64_t)(WD_NEVER - ctx->now) && advance != WD_NEVER)) {
        if (advance < 0)
            wd_fail(ctx, "negative time advance (%lld ticks)", (long long)advance);
        context_fail_overflow(ctx);
    }
    return advance == WD_NEVER ? WD_NEVER : ctx->now + advance;
}

static inline void transition_init(wd_context *ctx, struct atomic *atomic) {
    transition_begin(ctx, atomic, PHASE_INIT);
    atomic->behaviour->init(ctx, atomic->state);
    atomic->progress.next = transition_next_firing(ctx, atomic->behaviour->time_advance);
    if (ctx->has_aftermath)
        context_settle(ctx, NULL, true);
}

ALWAYS_INLINE void transition_output(wd_context *ctx, struct atomic *atomic) {
    transition_begin(ctx, atomic, PHASE_OUTPUT);
    ctx->chosen = SIZE_MAX;
    atomic->behaviour->output(ctx, atomic->state);
}

/* Follows transition_output. */
ALWAYS_INLINE void transition_internal(wd_context *ctx, struct atomic *atomic) {
    ctx->phase = PHASE_INTERNAL;
    atomic->behaviour->internal(ctx, atomic->state);
    atomic->progress.next = transition_next_firing(ctx, atomic->behaviour->time_advance);
    atomic->progress.last = ctx->now;
    atomic->progress.digest = hash_step(atomic->progress.digest, ~(uint64_t)ctx->now);
    if (UNLIKELY(ctx->has_aftermath))
        context_settle(ctx, NULL, false);
}

ALWAYS_INLINE void transition_external(wd_context *ctx, struct atomic *atomic, const wd_message *input,
                                       uint32_t sender) {
    transition_begin(ctx, atomic, PHASE_EXTERNAL);
    atomic->behaviour->external(ctx, atomic->state, input);
    if (ctx->keep_timer)
        ctx->keep_timer = false;
    else
        atomic->progress.next = transition_next_firing(ctx, atomic->behaviour->time_advance);
    atomic->progress.last = ctx->now;
    const uint64_t timed = hash_step(atomic->progress.digest, (uint64_t)ctx->now) + input->port;
    atomic->progress.digest = hash_step(timed, (uint64_t)sender << 32 | input->index);
    if (UNLIKELY(ctx->has_aftermath))
        context_settle(ctx, input, false);
}
