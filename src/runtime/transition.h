/* Runs an atomic's functions for one transition. When to do so is the engine's business. */
#pragma once

#include "base/hash.h"
#include "runtime/context.h"

/* As transition_begin, at a tick that is known not to be TICK_TOO_FAR. */
ALWAYS_INLINE void transition_enter(wd_context *ctx, struct atomic *atomic, enum phase phase) {
    ctx->atomic = atomic;
    /* As context_set_phase, but so that the compiler can join the two stores. */
    atomic_signal_fence(memory_order_seq_cst);
    ctx->phase = phase;
    ctx->random_left = 0;
}

ALWAYS_INLINE void transition_begin(wd_context *ctx, struct atomic *atomic, enum phase phase) {
    if (UNLIKELY(ctx->now == TICK_TOO_FAR)) {
        ctx->atomic = atomic;
        context_fail_overflow(ctx);
    }
    transition_enter(ctx, atomic, phase);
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
ALWAYS_INLINE void transition_end(wd_context *ctx, enum transition_kind kind, const wd_message *inputs, size_t count) {
    context_set_phase(ctx, PHASE_NONE);
    if (UNLIKELY(ctx->has_aftermath))
        context_settle(ctx, kind, inputs, count);
}

static inline void transition_init(wd_context *ctx, struct atomic *atomic) {
    transition_begin(ctx, atomic, PHASE_INIT);
    atomic->behaviour->init(ctx, atomic->state);
    atomic->progress.next = transition_next_firing(ctx, atomic->behaviour->time_advance);
    transition_end(ctx, TRANSITION_INIT, NULL, 0);
}

ALWAYS_INLINE void transition_run_output(wd_context *ctx, struct atomic *atomic) {
    ctx->chosen = SIZE_MAX;
    atomic->behaviour->output(ctx, atomic->state);
}

ALWAYS_INLINE void transition_output(wd_context *ctx, struct atomic *atomic) {
    transition_begin(ctx, atomic, PHASE_OUTPUT);
    transition_run_output(ctx, atomic);
}

ALWAYS_INLINE void transition_run_internal(wd_context *ctx, struct atomic *atomic) {
    ctx->phase = PHASE_INTERNAL;
    atomic->behaviour->internal(ctx, atomic->state);
    atomic->progress.next = transition_next_firing(ctx, atomic->behaviour->time_advance);
    atomic->progress.last = ctx->now;
}

/* Follows transition_output. */
ALWAYS_INLINE void transition_internal(wd_context *ctx, struct atomic *atomic) {
    transition_run_internal(ctx, atomic);
    atomic->progress.digest = hash_step(atomic->progress.digest, ~(uint64_t)ctx->now);
    transition_end(ctx, TRANSITION_INTERNAL, NULL, 0);
}

/* After a function that has taken inputs. */
ALWAYS_INLINE void transition_reschedule(wd_context *ctx, struct atomic *atomic, bool may_keep_firing) {
    if (!may_keep_firing || !context_keeps_firing(ctx, atomic->progress.next))
        atomic->progress.next = transition_next_firing(ctx, atomic->behaviour->time_advance);
    ctx->keep_timer = ctx->has_set_timer = false;
    atomic->progress.last = ctx->now;
}

ALWAYS_INLINE void transition_external(wd_context *ctx, struct atomic *atomic, const wd_message *input,
                                       uint32_t sender) {
    transition_begin(ctx, atomic, PHASE_EXTERNAL);
    atomic->behaviour->external(ctx, atomic->state, input);
    transition_reschedule(ctx, atomic, true);
    const uint64_t timed = hash_step(atomic->progress.digest, (uint64_t)ctx->now) + input->port;
    atomic->progress.digest = hash_step(timed, (uint64_t)sender << 32 | input->index);
    transition_end(ctx, TRANSITION_EXTERNAL, input, 1);
}

/* ---- Parallel DEVS ---- */

/* All that a Parallel atomic's transition is given. */
struct bag {
    wd_message *messages;
    size_t count;
    uint64_t origins; /* from bag_add_origin */
    size_t chosen;    /* the context's, at the end of the atomic's output function; SIZE_MAX if it gave no output */
};

/* For the digest. Start with 0, and add the bag's messages from the last to the first. */
ALWAYS_INLINE uint64_t bag_add_origin(uint64_t origins, uint32_t sender, uint32_t port, uint32_t slot) {
    return (origins ^ ((uint64_t)sender << 32 | slot)) * UINT64_C(0x9e3779b97f4a7c15) + port + 1;
}

/* A Parallel atomic's digest after a transition. */
ALWAYS_INLINE uint64_t bag_digest(uint64_t digest, uint64_t origins, wd_time now, uint64_t kind) {
    return hash_step(digest + origins, (uint64_t)now * TRANSITION_KINDS + kind);
}

/* The output function alone. The atomic's transition comes at the end of the round. */
ALWAYS_INLINE void transition_parallel_output(wd_context *ctx, struct atomic *atomic) {
    transition_output(ctx, atomic);
    context_set_phase(ctx, PHASE_NONE);
}

/* Of the transition that a Parallel atomic makes at the end of a round. */
ALWAYS_INLINE enum transition_kind transition_kind_of(const wd_context *ctx, const struct atomic *atomic,
                                                      size_t inputs) {
    if (inputs == 0)
        return TRANSITION_INTERNAL;
    return atomic->progress.next == ctx->now ? TRANSITION_CONFLUENT : TRANSITION_EXTERNAL;
}

ALWAYS_INLINE void transition_run_external(wd_context *ctx, struct atomic *atomic, const struct bag *bag) {
    if (atomic->behaviour->external_bag) {
        ctx->phase = PHASE_EXTERNAL;
        atomic->behaviour->external_bag(ctx, atomic->state, bag->messages, bag->count);
        transition_reschedule(ctx, atomic, true);
        return;
    }
    for (size_t i = 0; i < bag->count; i++) {
        ctx->phase = PHASE_EXTERNAL;
        atomic->behaviour->external(ctx, atomic->state, &bag->messages[i]);
        transition_reschedule(ctx, atomic, true);
    }
}

/* After transition_begin or transition_enter, with PHASE_EXTERNAL. */
ALWAYS_INLINE void transition_run_parallel(wd_context *ctx, struct atomic *atomic, enum transition_kind kind,
                                           const struct bag *bag) {
    ctx->chosen = bag->chosen;
    if (atomic->behaviour->confluent && kind == TRANSITION_CONFLUENT) {
        atomic->behaviour->confluent(ctx, atomic->state, bag->messages, bag->count);
        transition_reschedule(ctx, atomic, false);
    } else {
        if (kind != TRANSITION_EXTERNAL)
            transition_run_internal(ctx, atomic);
        if (kind != TRANSITION_INTERNAL)
            transition_run_external(ctx, atomic, bag);
    }
    atomic->progress.digest = bag_digest(atomic->progress.digest, bag->origins, ctx->now, kind);
    transition_end(ctx, kind, bag->messages, bag->count);
}

ALWAYS_INLINE void transition_parallel(wd_context *ctx, struct atomic *atomic, enum transition_kind kind,
                                       const struct bag *bag) {
    transition_begin(ctx, atomic, PHASE_EXTERNAL);
    transition_run_parallel(ctx, atomic, kind, bag);
}
