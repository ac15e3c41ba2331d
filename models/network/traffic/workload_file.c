/* Files of flow sizes: lines of "bytes fraction", "bytes percent" or ns-2's "size 1 fraction", perhaps under a heading,
 * or under the mean as in Homa's files. */
#include "network/traffic/traffic.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

/* The published distributions in packets start at a few and end below a million. */
static const double MOST_LIKELY_PACKETS = 1e6;
static const double MOST_LIKELY_FIRST_PACKETS = 63;
/* Of a stated mean, which may have been rounded, or taken before the sizes were. */
static const double MEAN_TOLERANCE = 0.05;

struct reading {
    wd_input *input;
    wd_csv *table;
    struct workload workload;
    size_t columns, last_line;
    double unit; /* in bytes, as the heading gives it; or 0 */
    double lone_number;
    size_t lone_line; /* 0 if no number stands alone above the points */
};

static double unit_named(const char *word, size_t length) {
    static const struct {
        const char *name;
        double bytes;
    } units[] = {{"bytes", 1}, {"packets", SEGMENT_SIZE}, {"pkts", SEGMENT_SIZE}, {"kB", 1e3},
                 {"MB", 1e6},  {"KiB", 1 << 10},          {"MiB", 1 << 20}};
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        if (strlen(units[i].name) == length && strncasecmp(word, units[i].name, length) == 0)
            return units[i].bytes;
    return 0;
}

/* The unit that the row names. 0 if it names none or several, or holds a number as a title may. */
static double unit_of_heading(const wd_csv *table) {
    double found = 0;
    for (size_t column = 0; column < wd_csv_width(table); column++) {
        const char *word = wd_csv_text(table, column);
        if (strpbrk(word, "023456789"))
            return 0;
        for (size_t length = 0; *word != '\0'; word += length + (word[length] != '\0')) {
            for (length = 0; isalpha((unsigned char)word[length]);)
                length++;
            const double unit = unit_named(word, length);
            if (unit != 0 && found != 0 && unit != found)
                return 0;
            if (unit != 0)
                found = unit;
        }
    }
    return found;
}

static bool is_heading(const wd_csv *table) {
    const char *first = wd_csv_text(table, 0);
    if (*first != '\0' && !strchr("0123456789+-.#", *first))
        return true;
    /* A title may start with a year. */
    return wd_csv_width(table) > 1 && isalpha((unsigned char)*wd_csv_text(table, 1)) &&
           !strpbrk(wd_csv_text(table, wd_csv_width(table) - 1), "0123456789");
}

static void read_point(struct reading *reading) {
    wd_input *input = reading->input;
    struct workload *workload = &reading->workload;
    const size_t columns = wd_csv_width(reading->table);
    if (columns < 2 || columns > 3 || (reading->columns != 0 && columns != reading->columns))
        wd_input_refuse(input, "every line must be \"bytes probability\", or every line \"packets 1 fraction\"");
    if (columns == 3 && wd_csv_quantity(reading->table, 1, NULL, "the second of three fields") != 1)
        wd_input_refuse(input, "three fields must be \"packets 1 fraction\"");
    wd_cdf_point point = {0};
    point.value = wd_csv_amount(reading->table, 0, NULL, "size");
    point.cumulative = wd_csv_quantity(reading->table, columns - 1, "%", "cumulative probability");
    const wd_cdf_point previous = workload->count > 0 ? workload->points[workload->count - 1] : (wd_cdf_point){0};
    if (point.value < previous.value)
        wd_input_refuse(input, "sizes must rise, from 0 on");
    if (point.cumulative < previous.cumulative)
        wd_input_refuse(input, "the cumulative probability falls from %g to %g", previous.cumulative, point.cumulative);
    workload->points = wd_input_grow(input, workload->points, workload->count, sizeof *workload->points);
    workload->points[workload->count++] = point;
    reading->columns = columns;
    reading->last_line = input->line;
    input->formats = NULL;
}

static void read_rows(struct reading *reading) {
    while (wd_csv_next(reading->table)) {
        const bool is_above_points = reading->workload.count == 0;
        if (is_above_points && is_heading(reading->table)) {
            reading->unit = unit_of_heading(reading->table);
        } else if (is_above_points && wd_csv_width(reading->table) == 1 && reading->lone_line == 0) {
            reading->lone_number = wd_csv_quantity(reading->table, 0, NULL, "the mean");
            reading->lone_line = reading->input->line;
        } else {
            read_point(reading);
        }
    }
    reading->input->line = reading->last_line;
    if (reading->workload.count == 0)
        wd_input_refuse(reading->input, "it holds no line of \"bytes probability\"");
}

static void make_fractions(const wd_input *input, const struct workload *workload) {
    const double total = workload->points[workload->count - 1].cumulative;
    if (fabs(total - 1) > 1e-6 && fabs(total - 100) > 1e-4)
        wd_input_refuse(input, "the cumulative probability ends at %g, not at 1 or 100", total);
    for (size_t i = 0; i < workload->count; i++)
        workload->points[i].cumulative /= total;
}

/* Only the listed sizes occur, each with the probability that its line adds. */
static struct workload as_steps(wd_builder *builder, const struct workload *workload) {
    const struct workload steps = {wd_scratch(builder, NULL, 2 * workload->count, sizeof *steps.points),
                                   2 * workload->count};
    for (size_t i = 0; i < workload->count; i++) {
        steps.points[2 * i] = (wd_cdf_point){workload->points[i].value, i > 0 ? workload->points[i - 1].cumulative : 0};
        steps.points[2 * i + 1] = workload->points[i];
    }
    return steps;
}

/* The number above the points must be their mean, which tells whether they are steps, or else their count. */
static void follow_lone_number(struct reading *reading) {
    const struct workload steps = as_steps(reading->input->builder, &reading->workload);
    const double stated = reading->lone_number;
    const double step_error = fabs(workload_mean(&steps) - stated);
    const double linear_error = fabs(workload_mean(&reading->workload) - stated);
    if (step_error <= linear_error && step_error <= MEAN_TOLERANCE * stated) {
        reading->workload = steps;
    } else if (linear_error > MEAN_TOLERANCE * stated && stated != (double)reading->workload.count) {
        reading->input->line = reading->lone_line;
        wd_input_refuse(reading->input,
                        "%.15g is neither the count of the points nor their mean, which is %.1f as steps and %.1f "
                        "interpolated; correct the line, or remove it to interpolate",
                        stated, workload_mean(&steps), workload_mean(&reading->workload));
    }
}

/* ns-2's three columns do not say what a size counts. pFabric's are packets, but others' are bytes. */
static double choose_unit(const struct reading *reading) {
    if (reading->unit != 0)
        return reading->unit;
    if (reading->columns == 2)
        return 1;
    const wd_cdf_point *first = reading->workload.points;
    const wd_cdf_point *last = first + reading->workload.count - 1;
    while (first < last && first->value == 0)
        first++;
    if (first->value > MOST_LIKELY_FIRST_PACKETS || last->value > MOST_LIKELY_PACKETS)
        wd_input_refuse(reading->input,
                        "three columns count packets as a rule, but sizes from %.15g to %.15g look like bytes; say "
                        "which they are with a first line that reads bytes or packets",
                        first->value, last->value);
    wd_notice(reading->input->builder,
              "%s: the sizes count packets of %d bytes; if they are bytes, add a first line that reads bytes",
              reading->input->path, SEGMENT_SIZE);
    return SEGMENT_SIZE;
}

struct workload workload_read(wd_input *input) {
    input->formats = "A workload has lines of \"bytes fraction\", \"bytes percent\" or \"packets 1 fraction\"";
    struct reading reading = {input, wd_csv_open_plain(input)};
    read_rows(&reading);
    make_fractions(input, &reading.workload);
    if (reading.lone_line > 0)
        follow_lone_number(&reading);
    input->line = 0;
    const double unit = choose_unit(&reading);
    for (size_t i = 0; i < reading.workload.count; i++)
        reading.workload.points[i].value *= unit;
    if (reading.workload.points[reading.workload.count - 1].value > MOST_FLOW_BYTES)
        wd_input_refuse(input, "the largest size is above the limit of %g bytes", MOST_FLOW_BYTES);
    if (workload_mean(&reading.workload) < 1)
        wd_input_refuse(input, "the mean size is less than a byte");
    return reading.workload;
}
