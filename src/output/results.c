#include "output/results.h"

#include "base/hash.h"

#include <math.h>

static struct result *find(const wd_results *results, const char *name) {
    const uint64_t number = table_get(&results->names, table_name_key(0, name, strlen(name)));
    return number ? &results->list.items[number - 1] : NULL;
}

static struct result *find_or_add(wd_results *results, const char *name, enum result_kind kind) {
    struct result *known = find(results, name);
    if (known)
        return known;
    const size_t size = strlen(name) + 1;
    VECTOR_PUSH(results->list) = (struct result){
        .name = memcpy(allocate(size), name, size), .kind = kind, .value = kind == RESULT_MAX ? NAN : 0};
    table_put(&results->names, table_name_key(0, name, size - 1), results->list.count);
    return &VECTOR_LAST(results->list);
}

static void merge_tally(wd_tally *total, wd_tally part) {
    if (total->count == 0 || part.count == 0) {
        *total = total->count == 0 ? part : *total;
        return;
    }
    const double gap = part.mean - total->mean;
    const double share = (double)part.count / (double)(total->count + part.count);
    total->squared_deviations += part.squared_deviations + gap * gap * (double)total->count * share;
    total->mean += gap * share;
    total->count += part.count;
    total->min = MIN(total->min, part.min);
    total->max = MAX(total->max, part.max);
}

static void tidy_samples(struct result *result) {
    if (result->tidy_samples == result->samples.count)
        return;
    struct weighted_sample *samples = result->samples.items;
    samples_sort(samples, result->samples.count);
    size_t last = 0;
    for (size_t i = 1; i < result->samples.count; i++) {
        if (samples[i].value == samples[last].value)
            samples[last].weight += samples[i].weight;
        else
            samples[++last] = samples[i];
    }
    result->tidy_samples = result->samples.count = last + 1;
}

static void add_samples(struct result *result, const char *data, size_t count) {
    for (size_t i = 0; i < count; i++) {
        struct weighted_sample *sample =
            memcpy(&VECTOR_PUSH(result->samples), data + i * sizeof *sample, sizeof *sample);
        merge_tally(&result->tally,
                    (wd_tally){(int64_t)sample->weight, sample->value, 0, sample->value, sample->value});
    }
    /* Many atomics' histograms share their bins. */
    if (result->kind == RESULT_HISTOGRAM && result->samples.count > 2 * result->tidy_samples + 4096)
        tidy_samples(result);
}

bool results_fold(wd_results *results, const struct effect *effect, bytes *problem) {
    const enum result_kind kind = (enum result_kind)effect->data[0];
    const char *name = effect->data + 1;
    const char *data = name + strlen(name) + 1;
    const size_t size = effect->size - (size_t)(data - effect->data);
    struct result *result = find_or_add(results, name, kind);
    if (result->kind != kind) {
        bytes_printf(problem, "the result \"%s\" is reported by two different wd_report functions", name);
        return false;
    }
    union {
        uint64_t count;
        double value;
        wd_tally tally;
    } part = {0};
    copy_bytes(&part, data, MIN(size, sizeof part));
    if (kind == RESULT_COUNT)
        result->count = (int64_t)((uint64_t)result->count + part.count);
    else if (kind == RESULT_SUM || kind == RESULT_MAX)
        result->value = kind == RESULT_SUM ? result->value + part.value : fmax(result->value, part.value);
    else if (kind == RESULT_TALLY)
        merge_tally(&result->tally, part.tally);
    else
        add_samples(result, data, size / sizeof(struct weighted_sample));
    return true;
}

void results_summarize(wd_results *results) {
    const struct model *model = results->model;
    for (size_t i = 0; i < model->kinds.count; i++)
        if (model->kinds.items[i]->type->summarize)
            model->kinds.items[i]->type->summarize(results, model->kinds.items[i]->parameters);
    if (model->definition->summarize)
        model->definition->summarize(results, model->parameters);
}

void results_free(wd_results *results) {
    for (size_t i = 0; i < results->list.count; i++) {
        free(results->list.items[i].name);
        free(results->list.items[i].samples.items);
    }
    free(results->list.items);
    table_free(&results->names);
}

static bool is_distribution(const struct result *result) {
    return result->kind == RESULT_TALLY || result->kind == RESULT_HISTOGRAM || result->kind == RESULT_SAMPLE;
}

double wd_results_value(const wd_results *results, const char *name) {
    const struct result *result = find(results, name);
    if (!result || (is_distribution(result) && result->tally.count == 0))
        return NAN;
    return is_distribution(result)        ? result->tally.mean
           : result->kind == RESULT_COUNT ? (double)result->count
                                          : result->value;
}

double wd_results_quantile(wd_results *results, const char *name, double fraction) {
    struct result *result = find(results, name);
    if (!result)
        return NAN;
    tidy_samples(result);
    return samples_quantile(result->samples.items, result->samples.count, fraction);
}

double wd_results_to_units(const wd_results *results, double ticks) {
    return ticks / results->model->scale.per_unit;
}

double wd_results_end_time(const wd_results *results) {
    return wd_results_to_units(results, (double)results->end_time);
}

void wd_results_set_count(wd_results *results, const char *name, int64_t count) {
    struct result *result = find_or_add(results, name, RESULT_COUNT);
    result->kind = RESULT_COUNT;
    result->count = count;
}

void wd_results_set(wd_results *results, const char *name, double value) {
    struct result *result = find_or_add(results, name, RESULT_SUM);
    result->kind = RESULT_SUM;
    result->value = value;
}

/* A result whose name starts with an underscore only serves to derive others. */
static bool is_shown(const struct result *result) {
    return result->name[0] != '_';
}

struct figures {
    size_t count;
    struct figure {
        const char *name;
        double value;
    } items[7];
};

/* What is shown of a distribution, after its count. */
static struct figures figures_of(wd_results *results, const struct result *result) {
    enum { TALLY_FIGURES = 4 };
    const wd_tally *tally = &result->tally;
    struct figures figures = {result->kind == RESULT_TALLY ? TALLY_FIGURES : LENGTH(figures.items),
                              {{"mean", tally->mean},
                               {"variance", wd_tally_variance(tally)},
                               {"min", tally->min},
                               {"max", tally->max},
                               {"p50", wd_results_quantile(results, result->name, 0.5)},
                               {"p90", wd_results_quantile(results, result->name, 0.9)},
                               {"p99", wd_results_quantile(results, result->name, 0.99)}}};
    for (size_t i = 0; tally->count == 0 && i < figures.count; i++)
        figures.items[i].value = NAN;
    return figures;
}

static void print_number(double value, bytes *text) {
    if (isnan(value))
        bytes_append_text(text, "none");
    else
        bytes_printf(text, "%.9g", value);
}

static void print_result(wd_results *results, const struct result *result, bytes *text) {
    bytes_printf(text, "  %-19s ", result->name);
    if (is_distribution(result)) {
        const struct figures figures = figures_of(results, result);
        bytes_append_text(text, "count ");
        bytes_append_integer(text, result->tally.count);
        for (size_t i = 0; i < figures.count; i++) {
            bytes_printf(text, ", %s ", figures.items[i].name);
            print_number(figures.items[i].value, text);
        }
    } else if (result->kind == RESULT_COUNT) {
        bytes_append_integer(text, result->count);
    } else {
        print_number(result->value, text);
    }
    bytes_append_char(text, '\n');
}

void results_print(wd_results *results, bytes *text) {
    for (size_t i = 0; i < results->list.count; i++)
        if (is_shown(&results->list.items[i]))
            print_result(results, &results->list.items[i], text);
}

static void put_result(wd_results *results, const struct result *result, struct json *json) {
    if (is_distribution(result)) {
        const struct figures figures = figures_of(results, result);
        json_open_object(json, result->name);
        json_put_integer(json, "count", result->tally.count);
        for (size_t i = 0; i < figures.count; i++)
            json_put_real(json, figures.items[i].name, figures.items[i].value);
        json_close_object(json);
    } else if (result->kind == RESULT_COUNT) {
        json_put_integer(json, result->name, result->count);
    } else {
        json_put_real(json, result->name, result->value);
    }
}

void results_put_json(wd_results *results, struct json *json) {
    for (size_t i = 0; i < results->list.count; i++)
        if (is_shown(&results->list.items[i]))
            put_result(results, &results->list.items[i], json);
}

struct listing {
    void (*take)(void *argument, const char *name, const char *value);
    void *argument;
    bytes name, value;
};

/* Gives away the value that has been written. `figure` is NULL for the result's main one. */
static void list_value(struct listing *listing, const struct result *result, const char *figure) {
    bytes_append_text(&listing->name, result->name);
    if (figure)
        bytes_printf(&listing->name, ".%s", figure);
    listing->take(listing->argument, bytes_text(&listing->name), bytes_text(&listing->value));
    listing->name.count = listing->value.count = 0;
}

static void list_real(struct listing *listing, const struct result *result, const char *figure, double value) {
    if (isfinite(value))
        bytes_append_real(&listing->value, value);
    list_value(listing, result, figure);
}

static void list_result(struct listing *listing, wd_results *results, const struct result *result) {
    if (is_distribution(result)) {
        const struct figures figures = figures_of(results, result);
        list_real(listing, result, NULL, figures.items[0].value);
        bytes_append_integer(&listing->value, result->tally.count);
        list_value(listing, result, "count");
        for (size_t i = 1; i < figures.count; i++)
            list_real(listing, result, figures.items[i].name, figures.items[i].value);
    } else if (result->kind == RESULT_COUNT) {
        bytes_append_integer(&listing->value, result->count);
        list_value(listing, result, NULL);
    } else {
        list_real(listing, result, NULL, result->value);
    }
}

void results_list(wd_results *results, void (*take)(void *argument, const char *name, const char *value),
                  void *argument) {
    struct listing listing = {take, argument};
    for (size_t i = 0; i < results->list.count; i++)
        if (is_shown(&results->list.items[i]))
            list_result(&listing, results, &results->list.items[i]);
    bytes_free(&listing.name);
    bytes_free(&listing.value);
}

/* Processors differ in the bits of a NaN, and the C library in which zero is the greater. */
static uint64_t mix_real(uint64_t hash, double value) {
    uint64_t bits = isnan(value) ? UINT64_MAX : 0;
    if (!isnan(value) && value != 0)
        memcpy(&bits, &value, sizeof bits);
    return hash_mix(hash, bits);
}

static uint64_t hash_result(wd_results *results, const struct result *result) {
    uint64_t hash = hash_mix_text(1, result->name);
    if (result->kind == RESULT_COUNT)
        return hash_mix(hash, (uint64_t)result->count);
    if (!is_distribution(result))
        return mix_real(hash, result->value);
    const struct figures figures = figures_of(results, result);
    hash = hash_mix(hash, (uint64_t)result->tally.count);
    for (size_t i = 0; i < figures.count; i++)
        hash = mix_real(hash, figures.items[i].value);
    return hash;
}

uint64_t results_hash(wd_results *results) {
    uint64_t sum = 0;
    for (size_t i = 0; i < results->list.count; i++)
        if (is_shown(&results->list.items[i]))
            sum += hash_result(results, &results->list.items[i]);
    return sum;
}
