/* The inside of a sampler, which these files share:
 *
 *   sampler.c          its life, and the closing of samples
 *   sample_readings.c  runs observe functions, and adds what they give to open samples, or takes it out again
 *   sample_wrappers.c  stands around the transitions of atomics, to read them at the right moments
 *
 * There are three ways to read an atomic. A *steady* one is read once for each interval in which it has made a
 * transition. A *restless* one is read at every sample. A *counted* one is never read: its observables depend on one
 * byte, so it is enough to count how many atomics have each value of that. */
#pragma once

#include "runtime/sampler.h"

#include <assert.h>
#include <warpdevs/lattice.h>

/* In place of the address of an atomic whose transition was undone. */
#define NO_ATOMIC UINT32_MAX

struct sampled_kind {
    struct behaviour plain;
    wd_lockstep lockstep; /* in place of the plain one */
    struct observables own;
    uint32_t number;
    struct atomic *example; /* of a counted kind: any of its atomics on this rank, or NULL */
};

struct counted_kind {
    const struct sampled_kind *kind;
    struct byte_counts *counts;
};

struct open_sample {
    struct exact_sum *changes;           /* since the sample before, for each column */
    VECTOR(uint32_t) moved;              /* the steady atomics that have made a transition since then */
    VECTOR(struct counted_kind) counted; /* the counted kinds that have */
    bytes readouts;
};

struct sampler {
    /* The ticks of transitions that the current sample is the next one after. Most transitions only look at these. */
    wd_time span_start, span_end;
    int64_t current_number;

    wd_context *ctx;
    const struct sample_plan *plan;
    const struct population *population;
    struct sampled_kind *kinds;
    bool has_steady, has_counted;
    VECTOR(uint32_t) restless;

    bool has_begun;
    int64_t first_open, last_open;
    int64_t first_of_beginning; /* it reads all atomics, since it has no sample before it to add changes to */
    size_t window;              /* a power of two */
    struct open_sample *open;
    struct exact_sum *totals; /* at the last closed sample */
    double *peaks;
    VECTOR(struct byte_counts *) spare_counts; /* in which as many have left each value as have entered it */
    bytes parts, problem;

    /* While an observe function runs. */
    bool is_reading;
    wd_time present;
    void (*engine_emit)(wd_context *ctx, enum effect_kind kind, const void *data, size_t size);
    struct probe probe;
    bytes blank_state;
    int64_t item_sample;
    uint32_t item_file; /* 0 outside a series */
};

static inline const struct sampled_kind *kind_of(const struct atomic *atomic) {
    return atomic->behaviour->sampled;
}

static inline struct open_sample *open_sample(const struct sampler *sampler, int64_t number) {
    assert(number >= sampler->first_open && (size_t)(number - sampler->first_open) < sampler->window);
    return &sampler->open[(size_t)number & (sampler->window - 1)];
}

static inline wd_time time_of(const struct sampler *sampler, int64_t number) {
    wd_time tick = 0;
    return __builtin_mul_overflow(number, sampler->plan->interval, &tick) ? WD_NEVER : tick;
}

/* The first sample to show a transition at this tick. After falling back, a rank repeats transitions whose own samples
 * are closed. */
static inline int64_t sample_after(const struct sampler *sampler, wd_time tick) {
    return MAX(tick / sampler->plan->interval + 1, sampler->first_of_beginning);
}

static inline bool is_steady(const struct sampled_kind *kind) {
    return kind->own.count > 0 && kind->own.reading == READ_STEADY;
}

static inline bool is_counted(const struct sampled_kind *kind) {
    return kind->own.count > 0 && kind->own.reading == READ_COUNTED;
}

static inline uint8_t observed_byte(const struct atomic *atomic) {
    return ((const uint8_t *)atomic->state)[atomic->behaviour->type->observed_offset];
}

ALWAYS_INLINE void add_terms(struct exact_sum *sums, const struct observables *own, const double *values,
                             int64_t times) {
    for (uint32_t i = 0; i < own->count; i++)
        exact_sum_add(&sums[own->columns[i]], values[i], times);
}

/* ---- sample_readings.c. All but the last are about the context's atomic. ---- */

bool is_restless(const struct atomic *atomic);
/* Adds a steady atomic to a sample, for which it has not been read yet. */
void read_steady(struct sampler *sampler, int64_t number);
/* Likewise for `shown`, if that is open. Then takes the atomic out of the current sample, and lists it as moved. */
void read_steady_before_move(struct sampler *sampler, int64_t shown);
void read_restless(struct sampler *sampler, int64_t number);
/* In the current sample. */
void count_changed_byte(struct sampler *sampler, uint8_t before, uint8_t after);
struct byte_counts *counts_in(struct sampler *sampler, int64_t number, const struct sampled_kind *kind);
/* Turns a sample's counts of bytes into terms of the sums, or with NULL drops them. */
void spend_counts(struct sampler *sampler, struct open_sample *sample, struct exact_sum *sums);

/* ---- sample_wrappers.c ---- */

void wrap_transitions(struct behaviour *behaviour, struct sampled_kind *kind);
