/* Statistics that live in an atomic's state, and the reports that carry them into the results. */
#include "runtime/transition.h"

#include <math.h>

void wd_tally_add(wd_tally *tally, double value) {
    tally->min = tally->count == 0 || value < tally->min ? value : tally->min;
    tally->max = tally->count == 0 || value > tally->max ? value : tally->max;
    tally->count++;
    const double deviation = value - tally->mean;
    tally->mean += deviation / (double)tally->count;
    tally->squared_deviations += deviation * (value - tally->mean);
}

double wd_tally_variance(const wd_tally *tally) {
    return tally->count > 1 ? tally->squared_deviations / (double)(tally->count - 1) : NAN;
}

wd_time wd_span_end(const wd_context *ctx, wd_time limit) {
    const wd_time now = wd_now(ctx);
    const wd_time end = MIN(limit, MAX(now, ctx->passive_until));
    return end == WD_NEVER ? now : end;
}

static double level_area(const wd_level *level, wd_time end) {
    return level->area + level->value * (double)(end - level->since);
}

void wd_level_set(const wd_context *ctx, wd_level *level, double value) {
    *level = (wd_level){value, level_area(level, ctx->now), ctx->now};
}

double wd_level_mean(const wd_context *ctx, const wd_level *level) {
    const wd_time end = wd_span_end(ctx, WD_NEVER);
    return end > 0 ? level_area(level, end) / (double)end : NAN;
}

/* A bin is a value rounded to 8 significant bits, so whole numbers up to 256 stay exact. */
enum { DROPPED_BITS = 45 };

void wd_histogram_add(wd_context *ctx, wd_histogram *histogram, double value) {
    if (UNLIKELY(isnan(value)))
        wd_fail(ctx, "a histogram is given a value that is not a number");
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    const uint64_t bin = (bits + (UINT64_C(1) << (DROPPED_BITS - 1))) >> DROPPED_BITS;
    ++*(uint64_t *)wd_map_edit(ctx, &histogram->bins, bin, sizeof(uint64_t));
}

static void append_bins(wd_context *ctx, const wd_histogram *histogram, bytes *samples) {
    for (size_t i = 0; i < histogram->bins.count; i++) {
        const uint64_t bin = wd_map_key_at(ctx, &histogram->bins, i);
        const uint64_t bits = bin << DROPPED_BITS;
        const uint64_t *weight = wd_map_find(ctx, &histogram->bins, bin);
        struct weighted_sample sample = {.weight = weight ? *weight : 0};
        memcpy(&sample.value, &bits, sizeof bits);
        bytes_append(samples, &sample, sizeof sample);
    }
}

static int compare_samples(const void *a, const void *b) {
    return COMPARE(((const struct weighted_sample *)a)->value, ((const struct weighted_sample *)b)->value);
}

void samples_sort(struct weighted_sample *samples, size_t count) {
    sort_items(samples, count, sizeof *samples, compare_samples);
}

double samples_quantile(const struct weighted_sample *sorted, size_t count, double fraction) {
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += sorted[i].weight;
    uint64_t seen = 0;
    for (size_t i = 0; i < count; i++) {
        seen += sorted[i].weight;
        if ((double)seen / (double)total >= fraction)
            return sorted[i].value;
    }
    return NAN;
}

double wd_histogram_quantile(wd_context *ctx, const wd_histogram *histogram, double fraction) {
    bytes bins = {0};
    append_bins(ctx, histogram, &bins);
    struct weighted_sample *samples = (struct weighted_sample *)bins.items;
    const size_t count = bins.count / sizeof *samples;
    samples_sort(samples, count);
    const double quantile = samples_quantile(samples, count, fraction);
    bytes_free(&bins);
    return quantile;
}

static void require_report_phase(wd_context *ctx) {
    if (ctx->phase != PHASE_REPORT)
        wd_fail(ctx, "only the report function can report results");
}

static void begin_result(wd_context *ctx, enum result_kind kind, const char *name) {
    require_report_phase(ctx);
    ctx->text.count = 0;
    bytes_append_char(&ctx->text, (char)kind);
    bytes_append(&ctx->text, name, strlen(name) + 1);
}

static void emit_result(wd_context *ctx, enum result_kind kind, const char *name, const void *data, size_t size) {
    begin_result(ctx, kind, name);
    bytes_append(&ctx->text, data, size);
    context_emit_text(ctx, EFFECT_RESULT);
}

void wd_report_count(wd_context *ctx, const char *name, int64_t count) {
    require_report_phase(ctx);
    const size_t size = strlen(name) + 1;
    const struct table_key key = table_name_key(0, name, size);
    const uint64_t known = table_get(&ctx->count_names, key);
    if (known) {
        ctx->counts.items[known - 1].total += (uint64_t)count;
        return;
    }
    /* The first goes out at once, to give the name its position among the results. */
    emit_result(ctx, RESULT_COUNT, name, &count, sizeof count);
    VECTOR_PUSH(ctx->counts) = (struct reported_count){memcpy(allocate(size), name, size), 0};
    table_put(&ctx->count_names, key, ctx->counts.count);
}

void wd_report_sum(wd_context *ctx, const char *name, double value) {
    emit_result(ctx, RESULT_SUM, name, &value, sizeof value);
}

void wd_report_max(wd_context *ctx, const char *name, double value) {
    emit_result(ctx, RESULT_MAX, name, &value, sizeof value);
}

void wd_report_tally(wd_context *ctx, const char *name, const wd_tally *tally) {
    emit_result(ctx, RESULT_TALLY, name, tally, sizeof *tally);
}

void wd_report_histogram(wd_context *ctx, const char *name, const wd_histogram *histogram) {
    begin_result(ctx, RESULT_HISTOGRAM, name);
    append_bins(ctx, histogram, &ctx->text);
    context_emit_text(ctx, EFFECT_RESULT);
}

void wd_report_sample(wd_context *ctx, const char *name, double value) {
    if (isnan(value))
        wd_fail(ctx, "a sample of %s is not a number", name);
    const struct weighted_sample sample = {value, 1};
    emit_result(ctx, RESULT_SAMPLE, name, &sample, sizeof sample);
}

bool context_report(wd_context *ctx, struct atomic *atomic, wd_time end_time) {
    if (!atomic->behaviour->type->report)
        return true;
    if (setjmp(ctx->escape))
        return false;
    ctx->atomic = atomic;
    ctx->now = end_time;
    context_set_phase(ctx, PHASE_REPORT);
    atomic->behaviour->type->report(ctx, atomic->state);
    context_set_phase(ctx, PHASE_NONE);
    return true;
}

void context_report_counts(wd_context *ctx) {
    ctx->phase = PHASE_REPORT;
    for (size_t i = 0; i < ctx->counts.count; i++)
        emit_result(ctx, RESULT_COUNT, ctx->counts.items[i].name, &ctx->counts.items[i].total, sizeof(uint64_t));
    ctx->phase = PHASE_NONE;
}
