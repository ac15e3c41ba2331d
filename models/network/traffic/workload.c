/* Flow-size distributions: lines of "bytes fraction", "bytes percent" or pFabric's "packets 1 fraction". */
#include "network/loading.h"
#include "network/traffic/traffic.h"

#include <ctype.h>
#include <math.h>

enum { MOST_FIELDS = 3 };

/* Returns the number of fields, which is 0 for a comment or an empty row. */
static size_t split(const struct input *input, char *line, char **fields) {
    line[strcspn(line, "#")] = '\0';
    size_t length = strlen(line);
    while (length > 0 && strchr(" \t,;", line[length - 1]))
        line[--length] = '\0';
    if (length == 0)
        return 0;
    const char separator = *(strchr(line, ';') ? ";" : strchr(line, '\t') || !strchr(line, ',') ? " " : ",");
    const bool may_group = separator == ';' || strchr(line, '\t');
    const size_t count = input_split(input, line, separator, fields, MOST_FIELDS);
    if (count >= 2 && count <= MOST_FIELDS) {
        make_plain_number(input, fields[0], "size", may_group ? '\0' : '.');
        char *probability = fields[count - 1]; /* too small to have thousands */
        make_plain_number(input, probability, "cumulative probability", strchr(probability, ',') ? ',' : '.');
    }
    return count;
}

static wd_cdf_point read_point(const struct input *input, char **fields, size_t count, wd_cdf_point previous) {
    if (count == 3 && input_quantity(input, fields[1], NULL, "the second of three fields") != 1)
        input_refuse(input, "three fields must be \"packets 1 fraction\"");
    const wd_cdf_point point = {input_quantity(input, fields[0], NULL, "size") * (count == 3 ? SEGMENT_SIZE : 1),
                                input_quantity(input, fields[count - 1], "%", "cumulative probability")};
    if (point.value < previous.value || point.value > MOST_FLOW_BYTES)
        input_refuse(input, "sizes must rise, from 0 to at most %g bytes", MOST_FLOW_BYTES);
    if (point.cumulative < previous.cumulative)
        input_refuse(input, "the cumulative probability falls from %g to %g", previous.cumulative, point.cumulative);
    return point;
}

struct workload workload_read(struct input *input) {
    struct workload workload = {0};
    wd_cdf_point last = {0};
    size_t columns = 0;
    size_t last_line = 0;
    for (char *line = NULL; (line = input_line(input));) {
        char *fields[MOST_FIELDS];
        const size_t count = split(input, line, fields);
        const bool is_heading = count > 0 && workload.count == 0 && isalpha((unsigned char)*fields[0]);
        if (count == 0 || is_heading)
            continue;
        if (count < 2 || count > MOST_FIELDS || (columns != 0 && count != columns))
            input_refuse(input, "every line must be \"bytes probability\", or every line \"packets 1 fraction\"");
        columns = count;
        last_line = input->line;
        workload.points = input_grow(input, workload.points, workload.count, sizeof *workload.points);
        workload.points[workload.count++] = last = read_point(input, fields, count, last);
    }
    input->line = last_line;
    if (workload.count == 0)
        input_refuse(input, "it holds no line of \"bytes probability\"");
    if (fabs(last.cumulative - 1) > 1e-6 && fabs(last.cumulative - 100) > 1e-4)
        input_refuse(input, "the cumulative probability ends at %g, not at 1 or 100", last.cumulative);
    for (size_t i = 0; i < workload.count; i++)
        workload.points[i].cumulative /= last.cumulative;
    if (workload_mean(&workload) < 1)
        input_refuse(input, "the mean size is less than a byte");
    return workload;
}

double workload_mean(const struct workload *workload) {
    const wd_cdf_point *points = workload->points;
    double mean = points[0].value * points[0].cumulative;
    for (size_t i = 1; i < workload->count; i++)
        mean += (points[i - 1].value + points[i].value) / 2 * (points[i].cumulative - points[i - 1].cumulative);
    return mean;
}

int64_t workload_quantile(const struct workload *workload, double fraction) {
    const wd_cdf_point *above = workload->points;
    for (const wd_cdf_point *last = above + workload->count - 1; above < last;) {
        const wd_cdf_point *middle = above + (last - above) / 2;
        if (middle->cumulative <= fraction)
            above = middle + 1;
        else
            last = middle;
    }
    double bytes = above->value;
    if (above > workload->points)
        bytes -= (above->value - above[-1].value) * (above->cumulative - fraction) /
                 (above->cumulative - above[-1].cumulative);
    return bytes < 1 ? 1 : llround(bytes);
}
