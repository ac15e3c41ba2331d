#include "base/decimal.h"
#include "runtime/sampler_inside.h"

/* ---- Undoing ---- */

/* For a term, it follows the values. */
struct undo_sample {
    int64_t sample;
    union {
        const struct observables *own; /* of a term */
        size_t position;               /* of a mover or a readout */
        struct {
            uint32_t counted_kind;
            uint8_t before, after;
        };
    };
    enum change { CHANGE_ADDED, CHANGE_TAKEN_OUT, CHANGE_MOVER, CHANGE_READOUT, CHANGE_BYTE } change;
    undo_kind kind;
};

static void note_change(struct undo_log *log, struct undo_sample entry, const double *values, size_t count) {
    char *room = undo_log_extend(log, count * sizeof *values + sizeof entry);
    copy_bytes(room, values, count * sizeof *values);
    entry.kind = UNDO_SAMPLE;
    memcpy(room + count * sizeof *values, &entry, sizeof entry);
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
    else if (entry->change == CHANGE_BYTE)
        byte_counts_note(counts_in(sampler, entry->sample, &sampler->kinds[entry->counted_kind]), entry->after,
                         entry->before);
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

struct byte_counts *counts_in(struct sampler *sampler, int64_t number, const struct sampled_kind *kind) {
    struct open_sample *sample = open_sample(sampler, number);
    for (size_t i = 0; i < sample->counted.count; i++)
        if (sample->counted.items[i].kind == kind)
            return sample->counted.items[i].counts;
    struct byte_counts *counts = sampler->spare_counts.count > 0
                                     ? sampler->spare_counts.items[--sampler->spare_counts.count]
                                     : allocate_zeroed(1, sizeof *counts);
    VECTOR_PUSH(sample->counted) = (struct counted_kind){kind, counts};
    return counts;
}

void count_changed_byte(struct sampler *sampler, uint8_t before, uint8_t after) {
    const struct sampled_kind *kind = kind_of(sampler->ctx->atomic);
    const int64_t number = sampler->current_number;
    byte_counts_note(counts_in(sampler, number, kind), before, after);
    if (sampler->ctx->undo)
        note_change(sampler->ctx->undo,
                    (struct undo_sample){number, .counted_kind = kind->number, .before = before, .after = after,
                                         .change = CHANGE_BYTE},
                    NULL, 0);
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
    ctx->text.count = 0;
    BYTES_FORMAT_REST(&ctx->text, format);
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

ALWAYS_INLINE void run_observe(wd_context *ctx, const struct sampled_kind *kind, const void *state, double *values) {
    for (uint32_t i = 0; i < kind->own.count; i++)
        values[i] = 0;
    kind->plain.type->observe(ctx, state, values);
}

static size_t refuse_choice(wd_context *ctx, const double *probabilities, size_t count) {
    wd_fail(ctx, "an observe function cannot draw random numbers");
}

static void ignore_field(wd_context *ctx, enum field_kind kind, const void *field, size_t item_size) {
}

static void note_time_left(wd_context *ctx) {
    ctx->probe->read_clock = true;
}

/* For values that are to hold until the next transition. */
static void read_lasting_values(struct sampler *sampler, const void *state, double *values) {
    wd_context *ctx = sampler->ctx;
    const enum phase phase = begin_reading(sampler, ctx->atomic->progress.last);
    sampler->probe =
        (struct probe){.choose = refuse_choice, .note_time_left = note_time_left, .note_field = ignore_field};
    ctx->probe = &sampler->probe;
    run_observe(ctx, kind_of(ctx->atomic), state, values);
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

void read_steady(struct sampler *sampler, int64_t number) {
    double values[WD_MAX_OBSERVABLES];
    read_lasting_values(sampler, sampler->ctx->atomic->state, values);
    show_steady_values(sampler, number, values);
}

void read_steady_before_move(struct sampler *sampler, int64_t shown) {
    double values[WD_MAX_OBSERVABLES];
    read_lasting_values(sampler, sampler->ctx->atomic->state, values);
    context_set_activity(sampler->ctx, ACTIVITY_BOOKKEEPING);
    if (shown >= sampler->first_open)
        show_steady_values(sampler, shown, values);
    change_sums(sampler, sampler->current_number, values, CHANGE_TAKEN_OUT);
    add_mover(sampler, sampler->current_number);
    context_set_activity(sampler->ctx, ACTIVITY_MODEL);
}

/* The observe function is shown a state that has nothing but that byte. */
static void add_counted_values(struct sampler *sampler, const struct sampled_kind *kind, uint8_t byte, int32_t atomics,
                               struct exact_sum *sums) {
    const wd_atomic *type = kind->plain.type;
    uint8_t *state = memset(bytes_room(&sampler->blank_state, type->state_size), 0, type->state_size);
    double values[WD_MAX_OBSERVABLES];
    state[type->observed_offset] = byte;
    sampler->ctx->atomic = kind->example;
    read_lasting_values(sampler, state, values);
    add_terms(sums, &kind->own, values, atomics);
}

/* Only the difference of two counts matters, so making them equal is as good as clearing them. */
void spend_counts(struct sampler *sampler, struct open_sample *sample, struct exact_sum *sums) {
    for (; sample->counted.count > 0; sample->counted.count--) {
        struct byte_counts *counts = VECTOR_LAST(sample->counted).counts;
        const size_t values = LENGTH(counts->left);
        /* Most kinds use only the lowest few values, and the comparison soon skips the rest. */
        for (size_t byte = 0; byte < values && memcmp(counts->left + byte, counts->entered + byte,
                                                      (values - byte) * sizeof *counts->left) != 0;
             byte++) {
            while (counts->left[byte] == counts->entered[byte])
                byte++;
            const int32_t gained = (int32_t)(counts->entered[byte] - counts->left[byte]);
            if (sums)
                add_counted_values(sampler, VECTOR_LAST(sample->counted).kind, (uint8_t)byte, gained, sums);
            counts->left[byte] = counts->entered[byte];
        }
        VECTOR_PUSH(sampler->spare_counts) = counts;
    }
}

bool is_restless(const struct atomic *atomic) {
    const struct sampled_kind *kind = kind_of(atomic);
    bool is_chosen = kind->own.count > 0 && kind->own.reading == READ_RESTLESS;
    for (uint32_t i = 0; i < kind->own.series_count && !is_chosen; i++)
        is_chosen = series_chooses(kind->plain.type->series[i], kind->plain.parameters, atomic->index);
    return is_chosen;
}

void read_restless(struct sampler *sampler, int64_t number) {
    wd_context *ctx = sampler->ctx;
    const struct sampled_kind *kind = kind_of(ctx->atomic);
    const enum phase phase = begin_reading(sampler, time_of(sampler, number));
    if (kind->own.count > 0 && kind->own.reading == READ_RESTLESS) {
        double values[WD_MAX_OBSERVABLES];
        run_observe(ctx, kind, ctx->atomic->state, values);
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
