/* Where jobs leave. Confidence intervals come from batch means: when there are too many batches, pairs merge. */
#include <warpdevs/frames.h>

#include "parts.h"

#include <math.h>

enum { IN, START };
enum { LEAST_BATCHES = 20, MOST_BATCHES = 2 * LEAST_BATCHES };

/* The two series that are batched: each job's system time, and the time since the exit before it. */
enum series { SYSTEM_TIME, GAP, SERIES };

/* Those from JOBS to MAX are shown. The others carry sums from the transducers to their summary. */
enum figure {
    JOBS,
    THROUGHPUT,
    THROUGHPUT_CI,
    MEAN,
    MEAN_CI,
    P50,
    P90,
    P99,
    MAX,
    RATE,
    RATE_VARIANCE,
    TIMED,
    TOTAL,
    TOTAL_VARIANCE,
    FREEDOM,
    HISTOGRAM,
    LONGEST,
    FIGURES
};

struct measurement {
    wd_transducer given;
    const char *names[FIGURES];
};

struct batch {
    double sums[SERIES];
};

struct transducer {
    int64_t jobs, timed;
    wd_time last_exit, longest;
    struct batch open;
    uint64_t in_open, batch_size;
    wd_array batches;
    wd_histogram system_times;
    wd_fifo starts;
};

static void transducer_prepare(wd_builder *builder, wd_component *component) {
    static const char *const names[FIGURES] = {"jobs",
                                               "throughput",
                                               "throughput_ci95",
                                               "mean_system_time",
                                               "mean_system_time_ci95",
                                               "p50_system_time",
                                               "p90_system_time",
                                               "p99_system_time",
                                               "max_system_time",
                                               "rate",
                                               "rate_variance",
                                               "timed",
                                               "total",
                                               "total_variance",
                                               "freedom",
                                               "histogram",
                                               "longest"};
    struct measurement *measurement = part_own_parameters(builder, component, sizeof *measurement);
    const wd_transducer *given = &measurement->given;
    part_check_warmup(builder, component, given->warmup);
    part_prefix_observables(builder, component, given->prefix);
    for (int i = 0; i < FIGURES; i++)
        measurement->names[i] =
            wd_format(builder, "%s%s%s", i > MAX ? "_transducer_" : "", given->prefix ? given->prefix : "", names[i]);
}

static void transducer_init(wd_context *ctx, void *state) {
    struct transducer *transducer = state;
    transducer->last_exit = ((const wd_transducer *)wd_parameters(ctx))->warmup;
    transducer->batch_size = 1;
}

static void close_batch(wd_context *ctx, struct transducer *transducer) {
    wd_array_push(ctx, &transducer->batches, &transducer->open, sizeof transducer->open);
    transducer->open = (struct batch){0};
    transducer->in_open = 0;
    if (transducer->batches.count < MOST_BATCHES)
        return;
    struct batch *batches = wd_array_edit_span(ctx, &transducer->batches, 0, MOST_BATCHES);
    for (size_t i = 0; i < LEAST_BATCHES; i++)
        for (int series = 0; series < SERIES; series++)
            batches[i].sums[series] = batches[2 * i].sums[series] + batches[2 * i + 1].sums[series];
    wd_array_truncate(ctx, &transducer->batches, LEAST_BATCHES);
    transducer->batch_size *= 2;
}

/* WD_NEVER if nothing tells. */
static wd_time take_entry_time(wd_context *ctx, struct transducer *transducer, const wd_message *message) {
    wd_time entered = WD_NEVER;
    if (transducer->starts.count > 0) {
        entered = *(const wd_time *)wd_fifo_at(ctx, &transducer->starts, 0);
        wd_fifo_pop(ctx, &transducer->starts);
    }
    wd_job job;
    return wd_job_read(message, &job) ? job.entered : entered;
}

static void transducer_external(wd_context *ctx, void *state, const wd_message *message) {
    const wd_transducer *given = wd_parameters(ctx);
    struct transducer *transducer = state;
    const wd_time now = wd_timestamp(ctx);
    wd_keep_timer(ctx);
    if (message->port == START) {
        wd_job job; /* it carries its own time */
        if (!wd_job_read(message, &job) && (given->match == WD_MATCH_IN_ORDER || transducer->starts.count == 0))
            wd_fifo_push(ctx, &transducer->starts, &now, sizeof now);
        return;
    }
    const wd_time entered = take_entry_time(ctx, transducer, message);
    if (now < given->warmup)
        return;
    if (entered != WD_NEVER) {
        const double system_time = wd_to_units(ctx, now - entered);
        transducer->timed++;
        transducer->open.sums[SYSTEM_TIME] += system_time;
        transducer->longest = now - entered > transducer->longest ? now - entered : transducer->longest;
        wd_histogram_add(ctx, &transducer->system_times, system_time);
    }
    transducer->jobs++;
    transducer->open.sums[GAP] += wd_to_units(ctx, now - transducer->last_exit);
    transducer->last_exit = now;
    if (++transducer->in_open == transducer->batch_size)
        close_batch(ctx, transducer);
}

static wd_tally tally_batches(wd_context *ctx, const struct transducer *transducer, enum series series) {
    wd_tally tally = {0};
    for (size_t i = 0; i < transducer->batches.count; i++)
        wd_tally_add(&tally, ((const struct batch *)wd_array_at(ctx, &transducer->batches, i))->sums[series]);
    return tally;
}

/* Of the sum over all jobs. NaN, which spreads to the interval, if they are too few to say. */
static double variance_of_total(const struct transducer *transducer, const wd_tally *batches) {
    if (batches->count < LEAST_BATCHES)
        return NAN;
    return wd_tally_variance(batches) * (double)transducer->jobs / (double)transducer->batch_size;
}

static void transducer_report(wd_context *ctx, const void *state) {
    const struct measurement *measurement = wd_parameters(ctx);
    const char *const *names = measurement->names;
    const struct transducer *transducer = state;
    const wd_tally times = tally_batches(ctx, transducer, SYSTEM_TIME);
    const wd_tally gaps = tally_batches(ctx, transducer, GAP);
    const double elapsed = wd_to_units(ctx, wd_span_end(ctx, WD_NEVER) - measurement->given.warmup);
    const double rate = elapsed > 0 ? (double)transducer->jobs / elapsed : NAN;
    wd_report_count(ctx, names[JOBS], transducer->jobs);
    wd_report_count(ctx, names[TIMED], transducer->timed);
    wd_report_count(ctx, names[FREEDOM], gaps.count - 1);
    wd_report_sum(ctx, names[RATE], rate);
    /* The rate has the relative error of the time that the jobs took. */
    wd_report_sum(ctx, names[RATE_VARIANCE], variance_of_total(transducer, &gaps) * rate * rate / (elapsed * elapsed));
    wd_report_sum(ctx, names[TOTAL], times.mean * (double)times.count + transducer->open.sums[SYSTEM_TIME]);
    wd_report_sum(ctx, names[TOTAL_VARIANCE],
                  transducer->timed == transducer->jobs ? variance_of_total(transducer, &times) : NAN);
    wd_report_max(ctx, names[LONGEST], wd_to_units(ctx, transducer->longest));
    wd_report_histogram(ctx, names[HISTOGRAM], &transducer->system_times);
}

/* Student's 97.5% point, expanded about the normal's. From 19 degrees of freedom the error is below 1e-4. */
static double student_975(double freedom) {
    return 1.959964 + (2.372271 + (2.822499 + 2.555850 / freedom) / freedom) / freedom;
}

static void transducer_summarize(wd_results *results, const void *parameters) {
    const char *const *names = ((const struct measurement *)parameters)->names;
    const double student = student_975(wd_results_value(results, names[FREEDOM]));
    const double count = wd_results_value(results, names[TIMED]);
    const double timed = count > 0 ? count : NAN;
    const double longest = count > 0 ? wd_results_value(results, names[LONGEST]) : NAN;
    wd_results_set(results, names[THROUGHPUT], wd_results_value(results, names[RATE]));
    wd_results_set(results, names[THROUGHPUT_CI], student * sqrt(wd_results_value(results, names[RATE_VARIANCE])));
    wd_results_set(results, names[MEAN], wd_results_value(results, names[TOTAL]) / timed);
    wd_results_set(results, names[MEAN_CI], student * sqrt(wd_results_value(results, names[TOTAL_VARIANCE])) / timed);
    /* A bin's value may be rounded up past the largest in it. */
    static const double fractions[] = {0.5, 0.9, 0.99};
    for (int i = P50; i <= P99; i++)
        wd_results_set(results, names[i],
                       fmin(wd_results_quantile(results, names[HISTOGRAM], fractions[i - P50]), longest));
    wd_results_set(results, names[MAX], longest);
}

static void transducer_print(wd_context *ctx, const void *state) {
    wd_print(ctx, "%lld", (long long)((const struct transducer *)state)->jobs);
}

static void transducer_observe(wd_context *ctx, const void *state, double *values) {
    values[0] = values[1] = (double)((const struct transducer *)state)->jobs;
}

const wd_atomic wd_transducer_type = {
    .name = "Transducer",
    .inputs = WD_NAMES("in", "start"),
    .state_size = sizeof(struct transducer),
    .statistics_size = sizeof(struct transducer),
    .init = transducer_init,
    .external = transducer_external,
    .print_state = transducer_print,
    .report = transducer_report,
    .summarize = transducer_summarize,
    .parameters = (const wd_field[]){{WD_FIELD(wd_transducer, warmup, WD_TIME), "0", "earlier exits do not count"},
                                     {WD_FIELD(wd_transducer, prefix, WD_TEXT), NULL, "of the results' names"},
                                     {WD_FIELD(wd_transducer, match, WD_CHOICE), "in-order",
                                      "which start a message that is not a job answers",
                                      .choices = WD_NAMES("in-order", "retries")},
                                     {0}},
    .parameters_size = sizeof(wd_transducer),
    .prepare = transducer_prepare,
    .observables = (const wd_observable[]){{"jobs"}, {"throughput", .is_rate = true}, {0}},
    .observe = transducer_observe,
};
