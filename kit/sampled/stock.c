/* Sampled components for common jobs. */
#include "parts.h"
#include "sampled/plan.h"

#include <math.h>

static void require_period(wd_builder *builder, const wd_component *component, wd_time period) {
    if (period <= 0 || period == WD_NEVER)
        wd_refuse(builder, "%s: it must be positive and finite", part_parameter(builder, component, "period"));
}

/* Of 0 to 1 turns, by the sine's series about the nearest zero. The C library's last bits depend on the CPU. */
static double cosine_of_turns(double turns) {
    const double angle = 2 * M_PI * (fabs(turns - 0.5) - 0.25);
    double series = 1;
    for (int power = 23; power > 1; power -= 2)
        series = 1 - series * angle * angle / (power * (power - 1));
    return angle * series;
}

static double wave_compute(wd_context *ctx, const wd_inputs *inputs, const void *data) {
    const wd_wave *wave = data;
    const wd_time from_peak = wd_now(ctx) % wave->period - wave->peak_at % wave->period;
    return wave->mean + wave->amplitude * cosine_of_turns(fabs((double)from_peak) / (double)wave->period);
}

static void wave_prepare(wd_builder *builder, wd_component *component) {
    wd_wave *wave = part_own_parameters(builder, component, sizeof *wave);
    require_period(builder, component, wave->period);
    if (wave->peak_at < 0 || wave->peak_at == WD_NEVER)
        wd_refuse(builder, "%s: it must be finite and not negative", part_parameter(builder, component, "peak_at"));
    sampled_adopt(builder, component, &wave->sampled, wave_compute);
}

const wd_atomic wd_wave_type = {
    .name = "Wave",
    .parameters =
        (const wd_field[]){WD_SAMPLED_FIELDS,
                           {WD_FIELD(wd_wave, mean, WD_REAL), "0", "its mean", .min = -INFINITY},
                           {WD_FIELD(wd_wave, amplitude, WD_REAL), "1", "from the mean to a peak", .min = -INFINITY},
                           {WD_FIELD(wd_wave, period, WD_TIME), NULL, "from peak to peak"},
                           {WD_FIELD(wd_wave, peak_at, WD_TIME), "0", "the time of a peak"},
                           {0}},
    .parameters_size = sizeof(wd_wave),
    .prepare = wave_prepare,
};

static double schedule_compute(wd_context *ctx, const wd_inputs *inputs, const void *data) {
    const wd_schedule *schedule = data;
    const wd_time time = schedule->period > 0 ? wd_now(ctx) % schedule->period : wd_now(ctx);
    const bool has_begun = time >= schedule->from;
    const bool is_not_over = time < schedule->until;
    /* As in 22 until 6. */
    const bool wraps = schedule->until < schedule->from;
    return (wraps ? has_begun || is_not_over : has_begun && is_not_over) ? schedule->during : schedule->otherwise;
}

static void schedule_prepare(wd_builder *builder, wd_component *component) {
    wd_sampled_prepare(builder, component, schedule_compute);
}

const wd_atomic wd_schedule_type = {
    .name = "Schedule",
    .parameters =
        (const wd_field[]){
            WD_SAMPLED_FIELDS,
            {WD_FIELD(wd_schedule, during, WD_REAL), "1", "its value inside the interval", .min = -INFINITY},
            {WD_FIELD(wd_schedule, otherwise, WD_REAL), "0", "its value outside", .min = -INFINITY},
            {WD_FIELD(wd_schedule, from, WD_TIME), "0", "the interval's start"},
            {WD_FIELD(wd_schedule, until, WD_TIME), "never", "its end, which is outside"},
            {WD_FIELD(wd_schedule, period, WD_TIME), "0", "after which it repeats; 0 is never"},
            {0}},
    .parameters_size = sizeof(wd_schedule),
    .prepare = schedule_prepare,
};

struct weighted_sum {
    wd_sum given;
    double *weights;
};

static double sum_compute(wd_context *ctx, const wd_inputs *inputs, const void *data) {
    const struct weighted_sum *sum = data;
    double total = sum->given.constant;
    for (size_t need = 0; need < wd_need_count(inputs); need++)
        total += sum->weights[need] * wd_input_sum(inputs, need);
    return total;
}

static void sum_prepare(wd_builder *builder, wd_component *component) {
    struct weighted_sum *sum = part_own_parameters(builder, component, sizeof *sum);
    sampled_adopt(builder, component, &sum->given.sampled, sum_compute);
    const size_t needs = ((const struct plan *)component->parameters)->need_count;
    const char *what = part_parameter(builder, component, "weights");
    const struct text_list weights = text_list_read(builder, sum->given.weights, what);
    if (weights.count != 0 && weights.count != needs)
        wd_refuse(builder, "%s: there are %zu for %zu needs", what, weights.count, needs);
    sum->weights = wd_alloc(builder, needs, sizeof(double));
    for (size_t i = 0; i < needs; i++)
        sum->weights[i] = weights.count > 0 ? wd_parse_quantity(builder, weights.items[i], NULL, what) : 1;
}

const wd_atomic wd_sum_type = {
    .name = "Sum",
    .parameters = (const wd_field[]){WD_SAMPLED_FIELDS,
                                     {WD_FIELD(wd_sum, constant, WD_REAL), "0", "added to the sum", .min = -INFINITY},
                                     {WD_FIELD(wd_sum, weights, WD_TEXT), NULL, "one for each need, as in 1, -0.5"},
                                     {0}},
    .parameters_size = sizeof(wd_sum),
    .prepare = sum_prepare,
};

enum { MOST_COLUMNS = 1000 };

struct recording {
    wd_recorder given;
    wd_table table;
    const wd_table *tables[2];
};

struct recorded_row {
    wd_time time;
    double values[MOST_COLUMNS];
};

static double recorder_compute(wd_context *ctx, const wd_inputs *inputs, const void *data) {
    struct recorded_row row;
    row.time = wd_now(ctx);
    for (size_t need = 0; need < wd_need_count(inputs); need++)
        row.values[need] = wd_input_sum(inputs, need);
    wd_record(ctx, &((const struct recording *)data)->table, &row);
    return 0;
}

static void recorder_prepare(wd_builder *builder, wd_component *component) {
    struct recording *recording = part_own_parameters(builder, component, sizeof *recording);
    wd_sampled *sampled = &recording->given.sampled;
    sampled->every += sampled->every == 0;
    sampled->tables = recording->tables;
    sampled_adopt(builder, component, sampled, recorder_compute);
    const struct plan *plan = component->parameters;
    if (plan->need_count > MOST_COLUMNS)
        wd_refuse(builder, "%s: a recorder takes up to %d needs", component->origin, MOST_COLUMNS);
    wd_field *columns = wd_alloc(builder, plan->need_count + 2, sizeof *columns);
    columns[0] = (wd_field){WD_FIELD(struct recorded_row, time, WD_TIME)};
    for (size_t i = 0; i < plan->need_count; i++)
        columns[i + 1] =
            (wd_field){plan->needs[i].text, offsetof(struct recorded_row, values) + i * sizeof(double), WD_REAL};
    const char *file = recording->given.file;
    recording->table = (wd_table){file ? file : wd_format(builder, "%s.csv", component->name), columns};
    recording->tables[0] = &recording->table;
}

const wd_atomic wd_recorder_type = {
    .name = "Recorder",
    .parameters = (const wd_field[]){WD_SAMPLED_FIELDS,
                                     {WD_FIELD(wd_recorder, file, WD_TEXT), NULL, "by default its name with .csv"},
                                     {0}},
    .parameters_size = sizeof(wd_recorder),
    .prepare = recorder_prepare,
};
