/* Takes one rank's part of a run's samples while its atomics run, speculatively or not. No rank waits for a sample.
 *
 * A sample is *open* until GVT reaches its time. An atomic is read just before its first transition past that time, or
 * if it has made none by then, when the sample closes. Sums are kept as changes from one sample to the next, so an
 * atomic that rests is not read at all. All that a transition adds to the open samples is in the undo log. */
#pragma once

#include "base/exact_sum.h"
#include "runtime/context.h"
#include "runtime/population.h"
#include "runtime/sample_plan.h"

struct sampler;

/* Before any observers are attached. The plan and the population must outlast it, and the context then points to it.
 * `first` is the number of its first sample, which must lie after all transitions so far. `is_alone` if no other rank
 * simulates. */
struct sampler *sampler_attach(wd_context *ctx, struct population *population, const struct sample_plan *plan,
                               int64_t first, bool is_alone);
/* It may be NULL. */
void sampler_free(struct sampler *sampler);

/* The calls below come between transitions. Those that return a bool give false once an observe function has failed. */

/* Before the atomics run, once they have their states. It does nothing if they have run since. */
bool sampler_begin(struct sampler *sampler);
/* All states are about to be replaced by earlier ones. */
void sampler_forget(struct sampler *sampler);
/* No transition may happen at this tick or later, since only so many samples can be open. */
wd_time sampler_fence(const struct sampler *sampler);
/* All that is before the tick is final. Closes the open samples up to it, which moves the fence. */
bool sampler_close(struct sampler *sampler, wd_time tick);
/* Undoes the entry of ours that ends at the position, and returns its size. */
size_t sampler_undo(struct sampler *sampler, const struct undo_log *log, uint64_t end);

/* How many atomics of a kind have left each value of their observed byte, and entered it. They may wrap around. */
struct byte_counts {
    uint32_t left[UINT8_MAX + 1], entered[UINT8_MAX + 1];
};

ALWAYS_INLINE void byte_counts_note(struct byte_counts *counts, uint8_t before, uint8_t after) {
    counts->left[before]++;
    counts->entered[after]++;
}

/* For a loop that calls the transition of a behaviour's `lockstep` at this tick, and will not be undone: where it must
 * note the byte at the type's observed_offset, before and after each call. NULL if it need not. The sampler may be
 * NULL. */
struct byte_counts *sampler_byte_counts(struct sampler *sampler, const struct behaviour *behaviour, wd_time now);

/* The number of the first sample that is not closed. */
int64_t sampler_first_open(const struct sampler *sampler);
/* A struct sample_part for each closed sample, in order. The caller may remove them. */
bytes *sampler_parts(struct sampler *sampler);
const bytes *sampler_problem(const struct sampler *sampler);

/* For context_escape: puts back what was changed in the context for an observe function. */
void sampler_end_reading(struct sampler *sampler);
