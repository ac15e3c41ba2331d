#include "output/samples.h"

#include "model/cursor.h"

#include <inttypes.h>
#include <math.h>

/* An entry of `earlier`. */
enum { EARLIER_COUNT, EARLIER_SAMPLE, EARLIER_VALUES };

void samples_init(struct samples *samples, const struct model *model, const struct sample_plan *plan) {
    *samples = (struct samples){model, plan, allocate_zeroed(plan->files.count, sizeof *samples->rows)};
    samples->sums = allocate_zeroed(plan->columns.count + 1, sizeof *samples->sums);
    samples->values = allocate_zeroed(plan->axes.count + plan->columns.count + 1, sizeof *samples->values);
}

void samples_free(struct samples *samples) {
    for (size_t i = 0; samples->rows && i < samples->plan->files.count; i++)
        bytes_free(&samples->rows[i]);
    free(samples->rows);
    table_free(&samples->earlier_positions);
    free(samples->earlier.items);
    free(samples->sums);
    free(samples->values);
    free((void *)samples->readouts.items);
    bytes_free(&samples->time);
}

static void append_text_cell(bytes *row, const char *text) {
    bytes_append_char(row, ',');
    const size_t start = row->count;
    bytes_append_text(row, text);
    bytes_quote_csv(row, start);
}

void samples_print_header(const struct sample_plan *plan, size_t file, bytes *header) {
    bytes_append_text(header, "time");
    if (file != FILE_OF_TOTALS)
        append_text_cell(header, file == FILE_OF_EACH ? "model" : "item");
    for (size_t i = 0; file == FILE_OF_EACH && i < plan->axes.count; i++)
        append_text_cell(header, plan->axes.items[i]);
    for (size_t i = 0; file < FIRST_SERIES_FILE && i < plan->columns.count; i++)
        append_text_cell(header, plan->columns.items[i].name);
    for (size_t i = 0; i < plan->files.items[file].column_count; i++)
        append_text_cell(header, plan->files.items[file].columns[i].name);
    bytes_append_char(header, '\n');
}

static void end_row(bytes *row, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        bytes_append_char(row, ',');
        /* Adding zero turns -0 into 0: which of the two is the greater would depend on the ranks. */
        if (!isnan(values[i]))
            bytes_append_real(row, values[i] + 0.0);
    }
    bytes_append_char(row, '\n');
}

/* ---- What the sample before showed ---- */

/* Adds an entry of zeros if there is none. It lasts until the next call. */
static double *find_earlier(struct samples *samples, struct table_key key, size_t count) {
    uint64_t position = table_get(&samples->earlier_positions, key);
    if (!position || samples->earlier.items[position - 1 + EARLIER_COUNT] != (double)count) {
        position = samples->earlier.count + 1;
        table_put(&samples->earlier_positions, key, position);
        VECTOR_PUSH(samples->earlier) = (double)count;
        VECTOR_PUSH(samples->earlier) = -1;
        for (size_t i = 0; i < count; i++)
            VECTOR_PUSH(samples->earlier) = 0;
    }
    return &samples->earlier.items[position - 1];
}

/* Turns the counters among the values into rates, and keeps the values for the next sample. */
static void follow_earlier(const struct samples *samples, const wd_observable *columns, double *earlier,
                           double *values) {
    const double span = (double)samples->plan->interval / samples->model->scale.per_unit;
    for (size_t i = 0; i < (size_t)earlier[EARLIER_COUNT]; i++) {
        const double value = values[i];
        if (columns[i].is_rate)
            values[i] = samples->has_rows ? (value - earlier[EARLIER_VALUES + i]) / span : NAN;
        earlier[EARLIER_VALUES + i] = value;
    }
}

static bool are_same(const double *a, const double *b, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (a[i] != b[i] && !(isnan(a[i]) && isnan(b[i])))
            return false;
    return true;
}

static const double ZEROS[WD_MAX_OBSERVABLES];

void samples_save(const struct samples *samples, bytes *text) {
    const struct table *table = &samples->earlier_positions;
    bytes_append_integer(text, samples->has_rows);
    for (const struct table_slot *slot = table->slots; slot && slot < table->slots + table->capacity; slot++) {
        if (slot->value == 0)
            continue;
        const double *earlier = &samples->earlier.items[slot->value - 1];
        const size_t count = (size_t)earlier[EARLIER_COUNT];
        if (count <= LENGTH(ZEROS) && are_same(earlier + EARLIER_VALUES, ZEROS, count))
            continue;
        bytes_printf(text, "\n%" PRIu64 " %" PRIu64 " %zu", slot->key.high, slot->key.low, count);
        for (size_t i = 0; i < count; i++) {
            bytes_append_char(text, ' ');
            bytes_append_real(text, earlier[EARLIER_VALUES + i]);
        }
    }
}

void samples_restore(struct samples *samples, const char *text) {
    char *rest = NULL;
    samples->has_rows = strtoull(text, &rest, 10) != 0;
    while (*rest == '\n') {
        struct table_key key;
        key.high = strtoull(rest + 1, &rest, 10);
        key.low = strtoull(rest, &rest, 10);
        const size_t stated = strtoull(rest, &rest, 10);
        const size_t count = MIN(stated, MOST_SAMPLE_COLUMNS);
        double *earlier = find_earlier(samples, key, count);
        for (size_t i = 0; i < count; i++)
            earlier[EARLIER_VALUES + i] = strtod(rest, &rest);
    }
}

/* ---- Rows ---- */

static void add_totals(struct samples *samples) {
    const struct sample_plan *plan = samples->plan;
    double *values = samples->values;
    for (size_t i = 0; i < plan->columns.count; i++) {
        struct exact_sum *sum = &samples->sums[i];
        if (plan->columns.items[i].fold == WD_SUM)
            values[i] = exact_sum_value(sum);
        else if (plan->columns.items[i].fold == WD_MEAN)
            values[i] = sum->terms > 0 ? exact_sum_value(sum) / (double)sum->terms : NAN;
        exact_sum_clear(sum);
    }
    double *earlier = find_earlier(samples, (struct table_key){FILE_OF_TOTALS}, plan->columns.count);
    follow_earlier(samples, plan->columns.items, earlier, values);
    bytes_append_all(&samples->rows[FILE_OF_TOTALS], &samples->time);
    end_row(&samples->rows[FILE_OF_TOTALS], values, plan->columns.count);
}

static void append_coordinates(const struct samples *samples, const struct readout *readout, bytes *row) {
    const struct atomic_kind *kind = samples->model->kinds.items[readout->kind];
    const struct observables *own = &samples->plan->kinds[readout->kind];
    int64_t at[WD_MAX_OBSERVABLES] = {0};
    if (own->axis_count > 0)
        kind->type->locate(kind->parameters, readout->index, at);
    for (size_t axis = 0; axis < samples->plan->axes.count; axis++) {
        bytes_append_char(row, ',');
        for (uint32_t i = 0; i < own->axis_count; i++)
            if (own->axes[i] == axis)
                bytes_append_integer(row, at[i]);
    }
}

static void add_atomic(struct samples *samples, const struct readout *readout) {
    const struct sample_plan *plan = samples->plan;
    const struct observables *own = &plan->kinds[readout->kind];
    double values[WD_MAX_OBSERVABLES];
    memcpy(values, readout + 1, own->count * sizeof *values);
    const struct table_key key = {FILE_OF_EACH, readout->place};
    /* Most cells of a large grid are zeros from start to end, and need no entry. */
    const bool is_blank = are_same(values, ZEROS, own->count) && !table_get(&samples->earlier_positions, key);
    if (own->reading == READ_RESTLESS || !is_blank) {
        double *earlier = find_earlier(samples, key, own->count);
        if (own->reading != READ_RESTLESS && samples->has_rows &&
            are_same(values, earlier + EARLIER_VALUES, own->count))
            return;
        follow_earlier(samples, samples->model->kinds.items[readout->kind]->type->observables, earlier, values);
    } else if (samples->has_rows) {
        return;
    }
    bytes *row = &samples->rows[FILE_OF_EACH];
    bytes_append_all(row, &samples->time);
    bytes_append_char(row, ',');
    const size_t path = row->count;
    model_print_path(samples->model, readout->place, NULL, row);
    bytes_quote_csv(row, path);
    append_coordinates(samples, readout, row);
    for (size_t i = 0; i < plan->columns.count; i++)
        samples->values[i] = NAN;
    for (uint32_t i = 0; i < own->count; i++)
        samples->values[own->columns[i]] = values[i];
    end_row(row, samples->values, plan->columns.count);
}

static bool add_item(struct samples *samples, const struct readout *readout, int64_t number, bytes *problem) {
    const struct sample_file *file = &samples->plan->files.items[readout->file];
    double values[WD_MAX_OBSERVABLES];
    memcpy(values, readout + 1, file->column_count * sizeof *values);
    const char *name = (const char *)(readout + 1) + file->column_count * sizeof *values;
    /* By the file's name, since its number may differ in a later version of the model. */
    const uint64_t scope = table_name_key(0, file->name, strlen(file->name)).low;
    double *earlier = find_earlier(samples, table_name_key(scope, name, strlen(name)), file->column_count);
    if (earlier[EARLIER_SAMPLE] == (double)(number - samples->plan->first)) {
        model_print_moment(samples->model, readout->place, number * samples->plan->interval, problem);
        bytes_printf(problem, ": %s has the item \"%s\" twice", file->name, name);
        return false;
    }
    earlier[EARLIER_SAMPLE] = (double)(number - samples->plan->first);
    follow_earlier(samples, file->columns, earlier, values);
    bytes *row = &samples->rows[readout->file];
    bytes_append_all(row, &samples->time);
    append_text_cell(row, name);
    end_row(row, values, file->column_count);
    return true;
}

/* One atomic's readouts lie in one part, in their order. */
static int compare_readouts(const void *left, const void *right) {
    const struct readout *a = *(const struct readout *const *)left;
    const struct readout *b = *(const struct readout *const *)right;
    return a->place != b->place ? COMPARE(a->place, b->place) : COMPARE(a, b);
}

static void take_part(struct samples *samples, const struct sample_part *part) {
    const char *next = (const char *)(part + 1);
    for (size_t i = 0; i < samples->plan->columns.count; i++) {
        next = exact_sum_merge_packed(&samples->sums[i], exact_sum_merge_packed(&samples->sums[i], next));
        samples->values[i] = fmax(samples->values[i], *(const double *)next);
        next += sizeof(double);
    }
    for (; next < (const char *)part + part->size; next += VECTOR_LAST(samples->readouts)->size)
        VECTOR_PUSH(samples->readouts) = (const struct readout *)next;
}

bool samples_add(struct samples *samples, const struct sample_part *const *parts, size_t count, bytes *problem) {
    const int64_t number = parts[0]->number;
    samples->time.count = samples->readouts.count = 0;
    ticks_print(&samples->model->scale, number * samples->plan->interval, &samples->time);
    for (size_t i = 0; i < samples->plan->columns.count; i++)
        samples->values[i] = NAN;
    for (size_t i = 0; i < count; i++)
        take_part(samples, parts[i]);
    add_totals(samples);
    sort_items((void *)samples->readouts.items, samples->readouts.count, sizeof(void *), compare_readouts);
    for (size_t i = 0; i < samples->readouts.count; i++) {
        if (samples->readouts.items[i]->file == FILE_OF_EACH)
            add_atomic(samples, samples->readouts.items[i]);
        else if (!add_item(samples, samples->readouts.items[i], number, problem))
            return false;
    }
    samples->has_rows = true;
    return true;
}
