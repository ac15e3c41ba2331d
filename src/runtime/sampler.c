#include "runtime/sampler.h"

#include <assert.h>
#include <math.h>

/* The open samples of a rank may take about so much, if all its atomics run as far ahead as they can. */
enum { MOST_OPEN_BYTES = 64 << 20, FEWEST_OPEN = 4, MOST_OPEN = 1024, BYTES_OF_A_READOUT = 128 };

/* In place of the address of an atomic whose transition was undone. */
#define NO_ATOMIC UINT32_MAX

struct sampled_kind {
    struct behaviour plain;
    struct observables own;
    uint32_t number;
};

struct open_sample {
    struct exact_sum *changes; /* since the sample before, for each column */
    VECTOR(uint32_t) moved;    /* the atomics that have made a transition since then */
    bytes readouts;
};

struct sampler {
    /* The ticks of transitions that `current` is the next sample after. Most transitions only look at these. */
    wd_time span_start, span_end;
    int64_t current_number;
    struct open_sample *current;

    wd_context *ctx;
    const struct sample_plan *plan;
    const struct population *population;
    struct sampled_kind *kinds;
    bool has_steady;           /* atomics that are read only after a transition */
    VECTOR(uint32_t) restless; /* those that are read at every sample */

    bool has_begun;
    int64_t first_open;
    int64_t first_of_beginning; /* it reads all atomics, since it has no sample before it to add changes to */
    size_t window;              /* a power of two */
    struct open_sample *open;
    struct exact_sum *totals; /* at the last closed sample */
    double *peaks;
    bytes parts, problem;

    /* While an observe function runs. */
    bool is_reading;
    wd_time present;
    void (*engine_emit)(wd_context *ctx, enum effect_kind kind, const void *data, size_t size);
    struct probe probe;
    int64_t item_sample;
    uint32_t item_file; /* 0 outside a series */
};

static const struct sampled_kind *kind_of(const struct atomic *atomic) {
    return atomic->behaviour->sampled;
}

static struct open_sample *open_sample(const struct sampler *sampler, int64_t number) {
    assert(number >= sampler->first_open && (size_t)(number - sampler->first_open) < sampler->window);
    return &sampler->open[(size_t)number & (sampler->window - 1)];
}

static wd_time time_of(const struct sampler *sampler, int64_t number) {
    wd_time tick = 0;
    return __builtin_mul_overflow(number, sampler->plan->interval, &tick) ? WD_NEVER : tick;
}

/* The first sample to show a transition at this tick. After falling back, a rank repeats transitions whose own samples
 * are closed. */
static int64_t sample_after(const struct sampler *sampler, wd_time tick) {
    return MAX(tick / sampler->plan->interval + 1, sampler->first_of_beginning);
}

static bool is_steady(const struct sampled_kind *kind) {
    return kind->own.count > 0 && kind->own.change == WD_AT_TRANSITIONS;
}

/* ---- Undoing ---- */

/* For a term, it follows the values. */
struct undo_sample {
    int64_t sample;
    union {
        const struct observables *own; /* of a term */
        size_t position;               /* of a mover or a readout */
    };
    enum change { CHANGE_ADDED, CHANGE_TAKEN_OUT, CHANGE_MOVER, CHANGE_READOUT } change;
    undo_kind kind;
};

static void note_change(struct undo_log *log, struct undo_sample entry, const double *values, size_t count) {
    char *room = undo_log_extend(log, count * sizeof *values + sizeof entry);
    copy_bytes(room, values, count * sizeof *values);
    entry.kind = UNDO_SAMPLE;
    memcpy(room + count * sizeof *values, &entry, sizeof entry);
}

ALWAYS_INLINE void add_terms(struct exact_sum *sums, const struct observables *own, const double *values,
                             int64_t sign) {
    for (uint32_t i = 0; i < own->count; i++)
        exact_sum_add(&sums[own->columns[i]], values[i], sign);
}

size_t sampler_undo(struct sampler *sampler, const struct undo_log *log, uint64_t end) {
    const struct undo_sample *entry = undo_log_at(log, end - sizeof *entry);
    const bool is_term = entry->change == CHANGE_ADDED || entry->change == CHANGE_TAKEN_OUT;
    const size_t size = sizeof *entry + (is_term ? entry->own->count * sizeof(double) : 0);
    /* The state that the transition found was final, and the sample has rightly shown it. */
    if (entry->sample < sampler->first_open)
        return size;
    struct open_sample *sample = open_sample(sampler, entry->sample);
    if (is_term)
        add_terms(sample->changes, entry->own, undo_log_at(log, end - size), entry->change == CHANGE_ADDED ? -1 : 1);
    else if (entry->change == CHANGE_MOVER)
        sample->moved.items[entry->position] = NO_ATOMIC;
    else
        ((struct readout *)(sample->readouts.items + entry->position))->is_undone = true;
    return size;
}

/* ---- Adding to an open sample, for the context's atomic ---- */

static void change_sums(struct sampler *sampler, int64_t number, const double *values, enum change change) {
    const struct observables *own = &kind_of(sampler->ctx->atomic)->own;
    add_terms(open_sample(sampler, number)->changes, own, values, change == CHANGE_ADDED ? 1 : -1);
    if (sampler->ctx->undo)
        note_change(sampler->ctx->undo, (struct undo_sample){number, .own = own, change}, values, own->count);
}

static void add_mover(struct sampler *sampler, int64_t number) {
    struct open_sample *sample = open_sample(sampler, number);
    if (sampler->ctx->undo)
        note_change(sampler->ctx->undo, (struct undo_sample){number, .position = sample->moved.count, CHANGE_MOVER},
                    NULL, 0);
    VECTOR_PUSH(sample->moved) = population_address_of(sampler->population, sampler->ctx->atomic);
}

/* The name may be NULL. */
static void add_readout(struct sampler *sampler, int64_t number, uint32_t file, const double *values, size_t count,
                        const bytes *name) {
    const struct atomic *atomic = sampler->ctx->atomic;
    bytes *readouts = &open_sample(sampler, number)->readouts;
    if (sampler->ctx->undo)
        note_change(sampler->ctx->undo, (struct undo_sample){number, .position = readouts->count, CHANGE_READOUT}, NULL,
                    0);
    const size_t name_size = name ? ROUND_UP(name->count + 1, 8) : 0;
    const size_t size = sizeof(struct readout) + count * sizeof *values + name_size;
    struct readout *readout = bytes_extend(readouts, size);
    *readout = (struct readout){(uint32_t)size, atomic->place, atomic->index, kind_of(atomic)->number, file};
    memcpy(readout + 1, values, count * sizeof *values);
    if (name)
        copy_bytes(memset((char *)readout + size - name_size, 0, name_size), name->items, name->count);
}

void wd_sample_item(wd_context *ctx, const double *values, const char *format, ...) {
    struct sampler *sampler = ctx->sampler;
    if (!sampler || sampler->item_file == 0)
        wd_fail(ctx, "only the observe function of a series can call wd_sample_item");
    const uint32_t count = sampler->plan->files.items[sampler->item_file].column_count;
    double copy[WD_MAX_OBSERVABLES];
    context_set_activity(ctx, ACTIVITY_FORMATTING);
    memcpy(copy, values, count * sizeof *values);
    va_list arguments;
    va_start(arguments, format);
    ctx->text.count = 0;
    bytes_vprintf(&ctx->text, format, arguments);
    va_end(arguments);
    context_set_activity(ctx, ACTIVITY_BOOKKEEPING);
    add_readout(sampler, sampler->item_sample, sampler->item_file, copy, count, &ctx->text);
    context_set_activity(ctx, ACTIVITY_MODEL);
}

/* ---- Running observe functions ---- */

void sampler_end_reading(struct sampler *sampler) {
    if (!sampler->is_reading)
        return;
    sampler->ctx->now = sampler->present;
    sampler->ctx->emit = sampler->engine_emit;
    sampler->ctx->probe = NULL;
    sampler->is_reading = false;
    sampler->item_file = 0;
}

/* The engine must see the failure at the time of the transition that it is running. */
static void emit_failure(wd_context *ctx, enum effect_kind kind, const void *data, size_t size) {
    sampler_end_reading(ctx->sampler);
    ctx->emit(ctx, kind, data, size);
}

/* Returns the phase to go back to. */
static enum phase begin_reading(struct sampler *sampler, wd_time now) {
    wd_context *ctx = sampler->ctx;
    const enum phase phase = ctx->phase;
    sampler->present = ctx->now;
    sampler->engine_emit = ctx->emit;
    sampler->is_reading = true;
    ctx->now = now;
    ctx->emit = emit_failure;
    context_set_phase(ctx, PHASE_OBSERVE);
    return phase;
}

static void end_reading(struct sampler *sampler, enum phase phase) {
    context_set_phase(sampler->ctx, phase);
    sampler_end_reading(sampler);
}

ALWAYS_INLINE void run_observe(wd_context *ctx, const struct sampled_kind *kind, double *values) {
    for (uint32_t i = 0; i < kind->own.count; i++)
        values[i] = 0;
    kind->plain.type->observe(ctx, ctx->atomic->state, values);
}

static size_t refuse_choice(wd_context *ctx, const double *probabilities, size_t count) {
    wd_fail(ctx, "an observe function cannot draw random numbers");
}

static void ignore_field(wd_context *ctx, enum field_kind kind, const void *field, size_t item_size) {
}

/* For values that are to hold until the next transition. */
static void read_lasting_values(struct sampler *sampler, double *values) {
    wd_context *ctx = sampler->ctx;
    const enum phase phase = begin_reading(sampler, ctx->atomic->progress.last);
    sampler->probe.read_clock = sampler->probe.read_elapsed = false;
    ctx->probe = &sampler->probe;
    run_observe(ctx, kind_of(ctx->atomic), values);
    if (sampler->probe.read_clock || sampler->probe.read_elapsed)
        wd_fail(ctx, "its observables depend on the time, so its type needs .observables_change = WD_WITH_TIME");
    end_reading(sampler, phase);
}

static void show_steady_values(struct sampler *sampler, int64_t number, const double *values) {
    const struct atomic *atomic = sampler->ctx->atomic;
    change_sums(sampler, number, values, CHANGE_ADDED);
    if (sampler->plan->each && place_set_has(sampler->plan->each, atomic->place))
        add_readout(sampler, number, FILE_OF_EACH, values, kind_of(atomic)->own.count, NULL);
}

static bool is_restless(const struct atomic *atomic) {
    const struct sampled_kind *kind = kind_of(atomic);
    bool is_chosen = kind->own.count > 0 && kind->own.change == WD_WITH_TIME;
    for (uint32_t i = 0; i < kind->own.series_count && !is_chosen; i++)
        is_chosen = series_chooses(kind->plain.type->series[i], kind->plain.parameters, atomic->index);
    return is_chosen;
}

static void read_restless(struct sampler *sampler, int64_t number) {
    wd_context *ctx = sampler->ctx;
    const struct sampled_kind *kind = kind_of(ctx->atomic);
    const enum phase phase = begin_reading(sampler, time_of(sampler, number));
    if (kind->own.count > 0 && kind->own.change == WD_WITH_TIME) {
        double values[WD_MAX_OBSERVABLES];
        run_observe(ctx, kind, values);
        context_set_activity(ctx, ACTIVITY_BOOKKEEPING);
        add_readout(sampler, number, FILE_OF_EACH, values, kind->own.count, NULL);
        context_set_activity(ctx, ACTIVITY_MODEL);
    }
    sampler->item_sample = number;
    for (uint32_t i = 0; i < kind->own.series_count; i++) {
        const wd_series *series = kind->plain.type->series[i];
        sampler->item_file = kind->own.series_files[i];
        if (series_chooses(series, kind->plain.parameters, ctx->atomic->index))
            series->observe(ctx, ctx->atomic->state);
    }
    end_reading(sampler, phase);
}

/* ---- Around transitions ---- */

static void find_current(struct sampler *sampler, wd_time now) {
    const int64_t number = sample_after(sampler, now);
    sampler->span_start = number == sampler->first_of_beginning ? 0 : time_of(sampler, number - 1);
    sampler->span_end = time_of(sampler, number);
    sampler->current_number = number;
    sampler->current = open_sample(sampler, number);
}

ALWAYS_INLINE void follow_time(struct sampler *sampler, wd_time now) {
    if (UNLIKELY(now < sampler->span_start || now >= sampler->span_end))
        find_current(sampler, now);
}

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
    if (is_steady(kind_of(atomic))) {
        double values[WD_MAX_OBSERVABLES];
        read_lasting_values(sampler, values);
        context_set_activity(ctx, ACTIVITY_BOOKKEEPING);
        if (first >= sampler->first_open)
            show_steady_values(sampler, first, values);
        change_sums(sampler, sampler->current_number, values, CHANGE_TAKEN_OUT);
        add_mover(sampler, sampler->current_number);
        context_set_activity(ctx, ACTIVITY_MODEL);
    }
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

/* For values that change only at firings. Inputs, which are most of a cell's transitions, then cost nothing. `count` is
 * the number of observables, as a constant where that pays. */
ALWAYS_INLINE void fire_between_readings(wd_context *ctx, void *state, bool is_confluent, const wd_message *bag,
                                         size_t bag_count, uint32_t count) {
    const struct sampled_kind *kind = kind_of(ctx->atomic);
    struct sampler *sampler = ctx->sampler;
    void (*const observe)(wd_context *, const void *, double *) = kind->plain.type->observe;
    const enum phase phase = ctx->phase;
    double before[WD_MAX_OBSERVABLES];
    double after[WD_MAX_OBSERVABLES];
    for (uint32_t i = 0; i < count; i++)
        before[i] = after[i] = 0;
    ctx->phase = PHASE_OBSERVE;
    observe(ctx, state, before);
    ctx->phase = phase;
    if (is_confluent)
        kind->plain.confluent(ctx, state, bag, bag_count);
    else
        kind->plain.internal(ctx, state);
    ctx->phase = PHASE_OBSERVE;
    observe(ctx, state, after);
    ctx->phase = phase;
    if (UNLIKELY(!sampler || ctx->is_repeating))
        return;
    context_set_activity(ctx, ACTIVITY_BOOKKEEPING);
    follow_time(sampler, ctx->now);
    if (UNLIKELY(ctx->undo)) {
        change_sums(sampler, sampler->current_number, before, CHANGE_TAKEN_OUT);
        change_sums(sampler, sampler->current_number, after, CHANGE_ADDED);
    } else {
        for (uint32_t i = 0; i < count; i++)
            exact_sum_replace(&sampler->current->changes[kind->own.columns[i]], before[i], after[i]);
    }
    context_set_activity(ctx, ACTIVITY_MODEL);
}

static void confluent_with_one(wd_context *ctx, void *state, const wd_message *bag, size_t count) {
    fire_between_readings(ctx, state, true, bag, count, 1);
}

static void internal_with_one(wd_context *ctx, void *state) {
    fire_between_readings(ctx, state, false, NULL, 0, 1);
}

static void confluent_with_any(wd_context *ctx, void *state, const wd_message *bag, size_t count) {
    fire_between_readings(ctx, state, true, bag, count, kind_of(ctx->atomic)->own.count);
}

static void internal_with_any(wd_context *ctx, void *state) {
    fire_between_readings(ctx, state, false, NULL, 0, kind_of(ctx->atomic)->own.count);
}

static void wrap_firings(struct behaviour *behaviour, uint32_t count) {
    behaviour->internal = count == 1 ? internal_with_one : internal_with_any;
    if (behaviour->confluent)
        behaviour->confluent = count == 1 ? confluent_with_one : confluent_with_any;
}

static void wrap_transitions(struct behaviour *behaviour) {
    behaviour->internal = sampled_internal;
    behaviour->external = sampled_external;
    if (behaviour->external_bag)
        behaviour->external_bag = sampled_external_bag;
    if (behaviour->confluent)
        behaviour->confluent = sampled_confluent;
}

/* ---- Closing ---- */

/* Whether the atomic's state is still the one that the sample shows. Sample 0 closes before any transition. */
static bool awaits(const struct atomic *atomic, wd_time time) {
    return atomic->progress.last < time || time == 0;
}

static void read_steady(struct sampler *sampler, struct atomic *atomic, wd_time time) {
    if (!awaits(atomic, time))
        return;
    double values[WD_MAX_OBSERVABLES];
    sampler->ctx->atomic = atomic;
    read_lasting_values(sampler, values);
    show_steady_values(sampler, sampler->first_open, values);
}

static void read_the_rest(struct sampler *sampler, const struct open_sample *sample) {
    enum { AHEAD = 8 };
    const struct population *population = sampler->population;
    const wd_time time = time_of(sampler, sampler->first_open);
    if (sampler->first_open <= sampler->first_of_beginning && sampler->has_steady) {
        FOR_EACH_ATOMIC(atomic, population) {
            if (is_steady(kind_of(atomic)))
                read_steady(sampler, atomic, time);
        }
    }
    const uint32_t *moved = sample->moved.items;
    for (size_t i = 0; i < sample->moved.count; i++) {
        if (i + AHEAD < sample->moved.count && moved[i + AHEAD] != NO_ATOMIC)
            population_prefetch(population, population_at(population, moved[i + AHEAD]));
        if (moved[i] != NO_ATOMIC)
            read_steady(sampler, population_at(population, moved[i]), time);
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
        if (readout->file == FILE_OF_EACH && own->change == WD_WITH_TIME) {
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

static void clear_sample(const struct sampler *sampler, struct open_sample *sample) {
    for (size_t i = 0; i < sampler->plan->columns.count; i++)
        exact_sum_clear(&sample->changes[i]);
    sample->moved.count = sample->readouts.count = 0;
}

static void close_first(struct sampler *sampler) {
    enum { MOST_KEPT_BYTES = 16 << 10 };
    const size_t columns = sampler->plan->columns.count;
    struct open_sample *sample = open_sample(sampler, sampler->first_open);
    read_the_rest(sampler, sample);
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

    clear_sample(sampler, sample);
    /* Or each of the open samples would come to hold the memory of a full one. */
    if (sample->readouts.capacity > MOST_KEPT_BYTES)
        bytes_free(&sample->readouts);
    if (VECTOR_BYTES(sample->moved) > MOST_KEPT_BYTES) {
        free(sample->moved.items);
        memset(&sample->moved, 0, sizeof sample->moved);
    }
}

/* The values that change at firings are followed from here on. */
static void read_beginning(struct sampler *sampler) {
    for (size_t i = 0; i < sampler->plan->columns.count; i++)
        exact_sum_clear(&sampler->totals[i]);
    FOR_EACH_ATOMIC(atomic, sampler->population) {
        const struct observables *own = &kind_of(atomic)->own;
        if (own->count == 0 || own->change != WD_AT_FIRINGS)
            continue;
        double values[WD_MAX_OBSERVABLES];
        sampler->ctx->atomic = atomic;
        read_lasting_values(sampler, values);
        add_terms(sampler->totals, own, values, 1);
    }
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
    return close_through(sampler,
                         MIN(tick / sampler->plan->interval, sampler->first_open + (int64_t)sampler->window - 1));
}

wd_time sampler_fence(const struct sampler *sampler) {
    return time_of(sampler, sampler->first_open + (int64_t)sampler->window - 1);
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
        sampler->kinds[i] = (struct sampled_kind){population->behaviours[i], *own, i};
        population->behaviours[i].sampled = &sampler->kinds[i];
        may_be_restless |= own->series_count > 0 || own->change == WD_WITH_TIME;
    }
    for (struct atomic *atomic = NULL; may_be_restless && (atomic = population_after(population, atomic));) {
        if (is_restless(atomic)) {
            VECTOR_PUSH(sampler->restless) = population_address_of(population, atomic);
            has_restless[kind_of(atomic)->number] = true;
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        struct observables *own = &sampler->kinds[i].own;
        if (own->change == WD_AT_FIRINGS && has_restless[i])
            own->change = WD_AT_TRANSITIONS;
        sampler->has_steady |= is_steady(&sampler->kinds[i]);
        if (is_steady(&sampler->kinds[i]) || has_restless[i])
            wrap_transitions(&population->behaviours[i]);
        else if (own->count > 0 && own->change == WD_AT_FIRINGS)
            wrap_firings(&population->behaviours[i], own->count);
    }
    free(has_restless);
}

struct sampler *sampler_attach(wd_context *ctx, struct population *population, const struct sample_plan *plan,
                               int64_t first) {
    struct sampler *sampler = ctx->sampler = allocate(sizeof *sampler);
    *sampler = (struct sampler){.ctx = ctx,
                                .plan = plan,
                                .population = population,
                                .first_open = first,
                                .window = MOST_OPEN,
                                .probe = {.choose = refuse_choice, .note_field = ignore_field}};
    attach_to_kinds(sampler, population);
    const size_t columns = plan->columns.count;
    const size_t sample_bytes = columns * sizeof(struct exact_sum) + sampler->restless.count * BYTES_OF_A_READOUT;
    while (sampler->window > FEWEST_OPEN && sampler->window * sample_bytes > MOST_OPEN_BYTES)
        sampler->window /= 2;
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
        free(sampler->open[i].moved.items);
        bytes_free(&sampler->open[i].readouts);
    }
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
