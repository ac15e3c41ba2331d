#include "runtime/sampler_inside.h"

static void find_current(struct sampler *sampler, wd_time now) {
    const int64_t number = sample_after(sampler, now);
    sampler->span_start = number == sampler->first_of_beginning ? 0 : time_of(sampler, number - 1);
    sampler->span_end = time_of(sampler, number);
    sampler->current_number = number;
}

ALWAYS_INLINE void follow_time(struct sampler *sampler, wd_time now) {
    if (UNLIKELY(now < sampler->span_start || now >= sampler->span_end))
        find_current(sampler, now);
}

/* ---- Steady and restless atomics ---- */

/* The atomic is about to leave the state that any samples since its last transition show. */
static NEVER_INLINE void pass_samples(struct sampler *sampler) {
    wd_context *ctx = sampler->ctx;
    const struct atomic *atomic = ctx->atomic;
    if (ctx->is_repeating)
        return;
    follow_time(sampler, ctx->now);
    if (atomic->progress.last >= sampler->span_start)
        return;
    const int64_t first = sample_after(sampler, atomic->progress.last);
    if (is_steady(kind_of(atomic)))
        read_steady_before_move(sampler, first);
    if (!is_restless(atomic))
        return;
    for (int64_t number = MAX(first, sampler->first_open); number < sampler->current_number; number++)
        read_restless(sampler, number);
}

/* A checkpoint tries an atomic's functions in a context that has no sampler. */
ALWAYS_INLINE const struct behaviour *before_transition(wd_context *ctx) {
    struct sampler *sampler = ctx->sampler;
    if (sampler && UNLIKELY(ctx->atomic->progress.last < sampler->span_start || ctx->now >= sampler->span_end))
        pass_samples(sampler);
    return &kind_of(ctx->atomic)->plain;
}

static void sampled_internal(wd_context *ctx, void *state) {
    before_transition(ctx)->internal(ctx, state);
}

static void sampled_external(wd_context *ctx, void *state, const wd_message *input) {
    before_transition(ctx)->external(ctx, state, input);
}

static void sampled_external_bag(wd_context *ctx, void *state, const wd_message *bag, size_t count) {
    before_transition(ctx)->external_bag(ctx, state, bag, count);
}

static void sampled_confluent(wd_context *ctx, void *state, const wd_message *bag, size_t count) {
    before_transition(ctx)->confluent(ctx, state, bag, count);
}

static bool sampled_lockstep(wd_context *ctx, void *state, const void *parameters) {
    return before_transition(ctx)->lockstep->transition(ctx, state, parameters);
}

/* ---- Counted atomics ---- */

ALWAYS_INLINE void after_counted_transition(wd_context *ctx, uint8_t before) {
    const uint8_t after = observed_byte(ctx->atomic);
    if (after == before || !ctx->sampler || ctx->is_repeating)
        return;
    context_set_activity(ctx, ACTIVITY_BOOKKEEPING);
    follow_time(ctx->sampler, ctx->now);
    count_changed_byte(ctx->sampler, before, after);
    context_set_activity(ctx, ACTIVITY_MODEL);
}

static void counted_internal(wd_context *ctx, void *state) {
    const uint8_t before = observed_byte(ctx->atomic);
    kind_of(ctx->atomic)->plain.internal(ctx, state);
    after_counted_transition(ctx, before);
}

static void counted_external(wd_context *ctx, void *state, const wd_message *input) {
    const uint8_t before = observed_byte(ctx->atomic);
    kind_of(ctx->atomic)->plain.external(ctx, state, input);
    after_counted_transition(ctx, before);
}

static void counted_external_bag(wd_context *ctx, void *state, const wd_message *bag, size_t count) {
    const uint8_t before = observed_byte(ctx->atomic);
    kind_of(ctx->atomic)->plain.external_bag(ctx, state, bag, count);
    after_counted_transition(ctx, before);
}

static void counted_confluent(wd_context *ctx, void *state, const wd_message *bag, size_t count) {
    const uint8_t before = observed_byte(ctx->atomic);
    kind_of(ctx->atomic)->plain.confluent(ctx, state, bag, count);
    after_counted_transition(ctx, before);
}

struct byte_counts *sampler_byte_counts(struct sampler *sampler, const struct behaviour *behaviour, wd_time now) {
    if (!sampler || !is_counted(behaviour->sampled))
        return NULL;
    follow_time(sampler, now);
    return counts_in(sampler, sampler->current_number, behaviour->sampled);
}

void wrap_transitions(struct behaviour *behaviour, struct sampled_kind *kind) {
    const bool counts = is_counted(kind);
    behaviour->internal = counts ? counted_internal : sampled_internal;
    behaviour->external = counts ? counted_external : sampled_external;
    if (behaviour->external_bag)
        behaviour->external_bag = counts ? counted_external_bag : sampled_external_bag;
    if (behaviour->confluent)
        behaviour->confluent = counts ? counted_confluent : sampled_confluent;
    /* The kernel counts around this one by itself: see sampler_byte_counts. */
    if (behaviour->lockstep && !counts) {
        kind->lockstep = *behaviour->lockstep;
        kind->lockstep.transition = sampled_lockstep;
        behaviour->lockstep = &kind->lockstep;
    }
}
