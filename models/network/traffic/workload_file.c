/* Files of flow sizes: lines of "bytes fraction", "bytes percent" or ns-2's "size 1 fraction", perhaps under a heading,
 * or under the mean as in Homa's files. */
#include "network/loading.h"
#include "network/traffic/traffic.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

/* The published distributions in packets start at a few and end below a million. */
static const double MOST_LIKELY_PACKETS = 1e6;
static const double MOST_LIKELY_FIRST_PACKETS = 63;
/* Homa's sizes are bytes, except in its web-search distribution, which counts packets and ends at this. */
static const double LARGEST_WEB_SEARCH = 20000;
/* Of a stated mean, which may have been rounded, or taken before the sizes were. */
static const double MEAN_TOLERANCE = 0.05;

#define NO_COLUMN SIZE_MAX

/* What the last row of words above the points says. */
struct heading {
    double unit; /* in bytes, or 0 */
    size_t size, cumulative, width;
    bool starts_empty;
};

struct layout {
    size_t size, cumulative; /* the columns */
    size_t width;
    bool is_named, is_of_ns2;
};

struct reading {
    wd_reader *input;
    wd_csv *table;
    struct workload workload;
    struct heading heading;
    struct layout layout; /* has no width before the first point */
    size_t last_line;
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

/* The first column whose heading holds one of the words, which are in order of preference. */
static size_t column_named(const wd_csv *table, const char *const *words) {
    for (; *words; words++)
        for (size_t column = 0; column < wd_csv_width(table); column++)
            if (strcasestr(wd_csv_text(table, column), *words))
                return column;
    return NO_COLUMN;
}

static struct heading read_heading(const wd_csv *table) {
    return (struct heading){unit_of_heading(table), column_named(table, WD_NAMES("size", "byte", "packet", "pkts")),
                            column_named(table, WD_NAMES("cdf", "cumul", "prob", "percent", "fraction")),
                            wd_csv_width(table), *wd_csv_text(table, 0) == '\0'};
}

static bool is_value(const char *cell) {
    return (*cell != '\0' && strchr("0123456789+-.#", *cell)) || means_missing(cell, strlen(cell)) ||
           strcasecmp(cell, "inf") == 0;
}

/* A data frame's heading starts with an empty cell, and its rows may start with a label. */
static bool is_heading(const struct reading *reading) {
    const wd_csv *table = reading->table;
    const struct heading *above = &reading->heading;
    if (above->width > 0 && is_value(wd_csv_text(table, above->size)) &&
        is_value(wd_csv_text(table, above->cumulative)))
        return false;
    return !is_value(wd_csv_text(table, *wd_csv_text(table, 0) == '\0'));
}

/* From the heading if that fits the first point's row, and otherwise from the row alone. */
static struct layout choose_layout(const wd_csv *table, const struct heading *heading) {
    const size_t width = wd_csv_width(table);
    const bool looks_like_ns2 =
        width == 3 && strcmp(wd_csv_text(table, 1), "1") == 0 && heading->cumulative == 2 && !heading->starts_empty;
    if (heading->size < width && heading->cumulative < width && heading->size != heading->cumulative &&
        width <= heading->width && !looks_like_ns2)
        return (struct layout){heading->size, heading->cumulative, heading->width, .is_named = true};
    return (struct layout){0, width - 1, width, .is_of_ns2 = width == 3};
}

static void read_point(struct reading *reading) {
    wd_reader *input = reading->input;
    struct workload *workload = &reading->workload;
    if (workload->count == 0)
        reading->layout = choose_layout(reading->table, &reading->heading);
    const struct layout layout = reading->layout;
    const size_t width = wd_csv_width(reading->table);
    if (layout.is_named ? width > layout.width : width < 2 || width > 3 || width != layout.width)
        wd_reader_refuse(input, "every line must be \"bytes probability\", or every line \"packets 1 fraction\"");
    if (layout.is_of_ns2 && wd_csv_quantity(reading->table, 1, NULL, "the second of three fields") != 1)
        wd_reader_refuse(input,
                         "three fields must be \"packets 1 fraction\", or have a heading that names size and cdf");
    wd_cdf_point point = {0};
    point.value = wd_csv_amount(reading->table, layout.size, NULL, "size");
    point.cumulative = wd_csv_quantity(reading->table, layout.cumulative, "%", "cumulative probability");
    const wd_cdf_point previous = workload->count > 0 ? workload->points[workload->count - 1] : (wd_cdf_point){0};
    if (point.value < previous.value)
        wd_reader_refuse(input, "sizes must rise, from 0 on");
    if (point.cumulative < previous.cumulative)
        wd_reader_refuse(input, "the cumulative probability falls from %g to %g", previous.cumulative,
                         point.cumulative);
    workload->points = wd_reader_grow(input, workload->points, workload->count, sizeof *workload->points);
    workload->points[workload->count++] = point;
    reading->last_line = input->line;
    input->formats = NULL;
}

static void read_rows(struct reading *reading) {
    while (wd_csv_next(reading->table)) {
        const bool is_above_points = reading->workload.count == 0;
        if (is_above_points && is_heading(reading)) {
            reading->heading = read_heading(reading->table);
        } else if (is_above_points && wd_csv_width(reading->table) == 1 && reading->lone_line == 0) {
            reading->lone_number = wd_csv_quantity(reading->table, 0, NULL, "the mean");
            reading->lone_line = reading->input->line;
        } else {
            read_point(reading);
        }
    }
    reading->input->line = reading->last_line;
    if (reading->workload.count == 0)
        wd_reader_refuse(reading->input, "it holds no line of \"bytes probability\"");
}

static void make_fractions(const wd_reader *input, const struct workload *workload) {
    const double total = workload->points[workload->count - 1].cumulative;
    if (fabs(total - 1) > 1e-6 && fabs(total - 100) > 1e-4)
        wd_reader_refuse(input, "the cumulative probability ends at %g, not at 1 or 100", total);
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
        wd_reader_refuse(reading->input,
                         "%.15g is neither the count of the points nor their mean, which is %.1f as steps and %.1f "
                         "interpolated; correct the line, or remove it to interpolate",
                         stated, workload_mean(&steps), workload_mean(&reading->workload));
    }
}

/* ns-2's three columns do not say what a size counts. pFabric's are packets, but others' are bytes. */
static double choose_unit(const struct reading *reading) {
    if (reading->heading.unit != 0)
        return reading->heading.unit;
    const wd_cdf_point *first = reading->workload.points;
    const wd_cdf_point *last = first + reading->workload.count - 1;
    while (first < last && first->value == 0)
        first++;
    const bool is_of_homa = reading->lone_line > 0 && !reading->layout.is_of_ns2;
    if (is_of_homa && first->value <= MOST_LIKELY_FIRST_PACKETS && last->value == LARGEST_WEB_SEARCH)
        wd_reader_refuse(reading->input, "the sizes look like those of Homa's web search, which count packets; say "
                                         "which they are with a first line that reads bytes or packets");
    if (!reading->layout.is_of_ns2)
        return 1;
    if (first->value > MOST_LIKELY_FIRST_PACKETS || last->value > MOST_LIKELY_PACKETS)
        wd_reader_refuse(reading->input,
                         "three columns count packets as a rule, but sizes from %.15g to %.15g look like bytes; say "
                         "which they are with a first line that reads bytes or packets",
                         first->value, last->value);
    wd_notice(reading->input->builder,
              "%s: the sizes count packets of %d bytes; if they are bytes, add a first line that reads bytes",
              reading->input->path, SEGMENT_SIZE);
    return SEGMENT_SIZE;
}

struct workload workload_read(wd_reader *input) {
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
        wd_reader_refuse(input, "the largest size is above the limit of %g bytes", MOST_FLOW_BYTES);
    if (workload_mean(&reading.workload) < 1)
        wd_reader_refuse(input, "the mean size is less than a byte");
    return reading.workload;
}
