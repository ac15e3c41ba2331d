#include "runtime/sampler_inside.h"

#include <math.h>

/* The open samples of a rank may take about so much, if all its atomics run as far ahead as they can. */
enum { MOST_OPEN_BYTES = 64 << 20, FEWEST_OPEN = 4, MOST_OPEN = 1024, BYTES_OF_A_READOUT = 128 };
/* A rank that is alone can close a sample at any time. A few that it uses over and over stay in its cache. */
enum { MOST_OPEN_ALONE = 32 };

/* ---- Closing ---- */

/* Only a closed sample tells how many items the series have. The last open sample never becomes an earlier one, since
 * transitions may have added to it. */
static void open_more(struct sampler *sampler, size_t sample_bytes) {
    const size_t count = MIN(MAX(MOST_OPEN_BYTES / sample_bytes, (size_t)FEWEST_OPEN), sampler->window);
    sampler->last_open = MAX(sampler->last_open, ticks_add(sampler->first_open, (int64_t)count - 1));
}

/* Whether the atomic's state is still the one that the sample shows. Sample 0 closes before any transition. */
static bool awaits(const struct atomic *atomic, wd_time time) {
    return atomic->progress.last < time || time == 0;
}

static void read_if_waiting(struct sampler *sampler, struct atomic *atomic, wd_time time) {
    sampler->ctx->atomic = atomic;
    if (awaits(atomic, time))
        read_steady(sampler, sampler->first_open);
}

static void read_the_rest(struct sampler *sampler, const struct open_sample *sample) {
    enum { AHEAD = 8 };
    const struct population *population = sampler->population;
    const wd_time time = time_of(sampler, sampler->first_open);
    if (sampler->first_open <= sampler->first_of_beginning && sampler->has_steady) {
        FOR_EACH_ATOMIC(atomic, population) {
            if (is_steady(kind_of(atomic)))
                read_if_waiting(sampler, atomic, time);
        }
    }
    const uint32_t *moved = sample->moved.items;
    for (size_t i = 0; i < sample->moved.count; i++) {
        if (i + AHEAD < sample->moved.count && moved[i + AHEAD] != NO_ATOMIC)
            population_prefetch(population, population_at(population, moved[i + AHEAD]));
        if (moved[i] != NO_ATOMIC)
            read_if_waiting(sampler, population_at(population, moved[i]), time);
    }
    for (size_t i = 0; i < sampler->restless.count; i++) {
        sampler->ctx->atomic = population_at(population, sampler->restless.items[i]);
        if (awaits(sampler->ctx->atomic, time))
            read_restless(sampler, sampler->first_open);
    }
}

/* Adds up the values of restless atomics, and keeps only the readouts that are to be written. */
static void fold_readouts(struct sampler *sampler, struct open_sample *sample) {
    const struct sample_plan *plan = sampler->plan;
    size_t kept = 0;
    for (size_t offset = 0, size = 0; offset < sample->readouts.count; offset += size) {
        const struct readout *readout = (const struct readout *)(sample->readouts.items + offset);
        const struct observables *own = &sampler->kinds[readout->kind].own;
        const double *values = (const double *)(readout + 1);
        size = readout->size;
        if (readout->is_undone)
            continue;
        if (readout->file == FILE_OF_EACH && own->reading == READ_RESTLESS) {
            add_terms(sample->changes, own, values, 1);
            for (uint32_t i = 0; i < own->count; i++)
                sampler->peaks[own->columns[i]] = fmax(sampler->peaks[own->columns[i]], values[i]);
            if (!plan->each || !place_set_has(plan->each, readout->place))
                continue;
        }
        if (kept < offset)
            memmove(sample->readouts.items + kept, readout, size);
        kept += size;
    }
    sample->readouts.count = kept;
}

static void clear_sample(struct sampler *sampler, struct open_sample *sample) {
    spend_counts(sampler, sample, NULL);
    for (size_t i = 0; i < sampler->plan->columns.count; i++)
        exact_sum_clear(&sample->changes[i]);
    sample->moved.count = sample->readouts.count = 0;
}

static void close_first(struct sampler *sampler) {
    enum { MOST_KEPT_BYTES = 16 << 10 };
    const size_t columns = sampler->plan->columns.count;
    struct open_sample *sample = open_sample(sampler, sampler->first_open);
    read_the_rest(sampler, sample);
    spend_counts(sampler, sample, sample->changes);
    /* Sample 1 reads all atomics again, so the totals must not have those of sample 0. */
    for (size_t i = 0; i < columns && sampler->first_open > 0; i++) {
        exact_sum_merge(&sampler->totals[i], &sample->changes[i]);
        exact_sum_clear(&sample->changes[i]);
    }
    for (size_t i = 0; i < columns; i++)
        sampler->peaks[i] = NAN;
    fold_readouts(sampler, sample);

    bytes *parts = &sampler->parts;
    const size_t start = parts->count;
    bytes_extend(parts, sizeof(struct sample_part));
    for (size_t i = 0; i < columns; i++) {
        exact_sum_pack(&sampler->totals[i], parts);
        exact_sum_pack(&sample->changes[i], parts);
        bytes_append(parts, &sampler->peaks[i], sizeof(double));
    }
    bytes_append_all(parts, &sample->readouts);
    *(struct sample_part *)(parts->items + start) = (struct sample_part){sampler->first_open++, parts->count - start};
    open_more(sampler, parts->count - start);

    clear_sample(sampler, sample);
    /* Or each of the open samples would come to hold the memory of a full one. */
    if (sample->readouts.capacity > MOST_KEPT_BYTES)
        bytes_free(&sample->readouts);
    if (VECTOR_BYTES(sample->moved) > MOST_KEPT_BYTES) {
        free(sample->moved.items);
        memset(&sample->moved, 0, sizeof sample->moved);
    }
}

static void count_all_bytes(struct sampler *sampler) {
    const struct sampled_kind *kind = NULL;
    struct byte_counts *counts = NULL;
    FOR_EACH_ATOMIC(atomic, sampler->population) {
        if (kind_of(atomic) != kind) {
            kind = kind_of(atomic);
            counts = is_counted(kind) ? counts_in(sampler, sampler->first_open, kind) : NULL;
            sampler->kinds[kind->number].example = atomic;
        }
        if (counts)
            counts->entered[observed_byte(atomic)]++;
    }
}

/* Counted atomics are followed from here on. */
static void read_beginning(struct sampler *sampler) {
    for (size_t i = 0; i < sampler->plan->columns.count; i++)
        exact_sum_clear(&sampler->totals[i]);
    if (sampler->has_counted)
        count_all_bytes(sampler);
    spend_counts(sampler, open_sample(sampler, sampler->first_open), sampler->totals);
    sampler->first_of_beginning = MAX(sampler->first_open, 1);
    sampler->has_begun = true;
}

static void keep_failure(wd_context *ctx, enum effect_kind kind, const void *data, size_t size) {
    bytes_append(&ctx->sampler->problem, data, size);
}

static NEVER_INLINE void try_to_close(struct sampler *sampler, int64_t last) {
    if (setjmp(sampler->ctx->escape))
        return;
    if (!sampler->has_begun)
        read_beginning(sampler);
    while (sampler->first_open <= last)
        close_first(sampler);
}

static bool close_through(struct sampler *sampler, int64_t last) {
    wd_context *ctx = sampler->ctx;
    if (sampler->problem.count > 0 || (sampler->has_begun && last < sampler->first_open))
        return sampler->problem.count == 0;
    void (*const emit)(wd_context *, enum effect_kind, const void *, size_t) = ctx->emit;
    struct undo_log *const undo = ctx->undo;
    ctx->emit = keep_failure;
    ctx->undo = NULL;
    try_to_close(sampler, last);
    ctx->emit = emit;
    ctx->undo = undo;
    return sampler->problem.count == 0;
}

bool sampler_begin(struct sampler *sampler) {
    return close_through(sampler, 0);
}

bool sampler_close(struct sampler *sampler, wd_time tick) {
    return close_through(sampler, MIN(tick / sampler->plan->interval, sampler->last_open));
}

wd_time sampler_fence(const struct sampler *sampler) {
    return time_of(sampler, sampler->last_open);
}

void sampler_forget(struct sampler *sampler) {
    for (size_t i = 0; i < sampler->window; i++)
        clear_sample(sampler, &sampler->open[i]);
    sampler->has_begun = false;
    sampler->span_start = sampler->span_end = 0;
}

/* ---- Its life ---- */

static void attach_to_kinds(struct sampler *sampler, struct population *population) {
    const size_t count = population->model->kinds.count;
    bool *has_restless = allocate_zeroed(count + 1, sizeof *has_restless);
    bool may_be_restless = false;
    sampler->kinds = allocate_zeroed(count + 1, sizeof *sampler->kinds);
    for (uint32_t i = 0; i < count; i++) {
        const struct observables *own = &sampler->plan->kinds[i];
        sampler->kinds[i] = (struct sampled_kind){population->behaviours[i], .own = *own, .number = i};
        population->behaviours[i].sampled = &sampler->kinds[i];
        may_be_restless |= own->series_count > 0 || own->reading == READ_RESTLESS;
    }
    for (struct atomic *atomic = NULL; may_be_restless && (atomic = population_after(population, atomic));) {
        if (is_restless(atomic)) {
            VECTOR_PUSH(sampler->restless) = population_address_of(population, atomic);
            has_restless[kind_of(atomic)->number] = true;
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        struct sampled_kind *kind = &sampler->kinds[i];
        if (is_counted(kind) && has_restless[i])
            kind->own.reading = READ_STEADY;
        sampler->has_steady |= is_steady(kind);
        sampler->has_counted |= is_counted(kind);
        if (is_steady(kind) || is_counted(kind) || has_restless[i])
            wrap_transitions(&population->behaviours[i], kind);
        /* A latch is set before its atomic's transition, and so before the atomic would be read. */
        if (has_restless[i] || (is_steady(kind) && kind->plain.type->observed_size == 0))
            population->is_observed |= kind->plain.type->parallel;
    }
    free(has_restless);
}

struct sampler *sampler_attach(wd_context *ctx, struct population *population, const struct sample_plan *plan,
                               int64_t first, bool is_alone) {
    struct sampler *sampler = ctx->sampler = allocate(sizeof *sampler);
    *sampler = (struct sampler){.ctx = ctx,
                                .plan = plan,
                                .population = population,
                                .first_open = first,
                                .window = is_alone ? MOST_OPEN_ALONE : MOST_OPEN};
    attach_to_kinds(sampler, population);
    const size_t columns = plan->columns.count;
    const size_t sample_bytes = columns * sizeof(struct exact_sum) + sampler->restless.count * BYTES_OF_A_READOUT;
    while (sampler->window > FEWEST_OPEN && sampler->window * sample_bytes > MOST_OPEN_BYTES)
        sampler->window /= 2;
    open_more(sampler, plan->files.count > FIRST_SERIES_FILE ? MOST_OPEN_BYTES : sample_bytes + 1);
    sampler->open = allocate_zeroed(sampler->window, sizeof *sampler->open);
    sampler->totals = allocate_zeroed((sampler->window + 1) * columns + 1, sizeof *sampler->totals);
    for (size_t i = 0; i < sampler->window; i++)
        sampler->open[i].changes = sampler->totals + (i + 1) * columns;
    sampler->peaks = allocate_zeroed(columns + 1, sizeof *sampler->peaks);
    return sampler;
}

void sampler_free(struct sampler *sampler) {
    if (!sampler)
        return;
    for (size_t i = 0; i < sampler->window; i++) {
        spend_counts(sampler, &sampler->open[i], NULL);
        free(sampler->open[i].counted.items);
        free(sampler->open[i].moved.items);
        bytes_free(&sampler->open[i].readouts);
    }
    for (size_t i = 0; i < sampler->spare_counts.count; i++)
        free(sampler->spare_counts.items[i]);
    free((void *)sampler->spare_counts.items);
    bytes_free(&sampler->blank_state);
    free(sampler->open);
    free(sampler->totals);
    free(sampler->peaks);
    free(sampler->kinds);
    free(sampler->restless.items);
    bytes_free(&sampler->parts);
    bytes_free(&sampler->problem);
    free(sampler);
}

int64_t sampler_first_open(const struct sampler *sampler) {
    return sampler->first_open;
}

bytes *sampler_parts(struct sampler *sampler) {
    return &sampler->parts;
}

const bytes *sampler_problem(const struct sampler *sampler) {
    return &sampler->problem;
}
