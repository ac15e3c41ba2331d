/* A file of times: one on each line, perhaps under a heading, or the column `time` of a CSV file. */
#include "frames/arrivals.h"

#include "input/input.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_COLUMNS = 256 };

struct row {
    char *fields[MOST_COLUMNS];
    size_t count; /* without the empty ones at the end */
};

static bool read_row(struct input *input, struct row *row) {
    for (char *line = NULL; (line = input_line(input));) {
        row->count = input_is_comment(line) ? 0 : input_split(input, line, ',', row->fields, MOST_COLUMNS);
        if (row->count > MOST_COLUMNS)
            input_refuse(input, "it has more than %d columns", MOST_COLUMNS);
        while (row->count > 0 && row->fields[row->count - 1][0] == '\0')
            row->count--;
        if (row->count > 0)
            return true;
    }
    return false;
}

/* A word, but not one that strtod takes for a number, such as NaN. */
static bool is_name(const char *field) {
    char *rest = NULL;
    (void)strtod(field, &rest);
    return isalpha((unsigned char)field[0]) && *rest != '\0';
}

static size_t find_time_column(const struct input *input, const struct row *heading) {
    for (size_t column = 0; column < heading->count; column++)
        if (heading->count == 1 || strcasecmp(heading->fields[column], "time") == 0)
            return column;
    input_refuse(input, "no column is named time");
}

void *arrivals_load(wd_builder *builder, const void *path, size_t *size) {
#ifdef HAVE_LIBARCHIVE
    struct input input = input_open(builder, path);
#else
    struct input input = {builder, path};
    input_refuse(&input, "warpdevs was built without libarchive, so it cannot read input files");
#endif
    struct row row;
    size_t column = 0;
    size_t width = 1;
    bool has_row = read_row(&input, &row);
    if (has_row && is_name(row.fields[row.count - 1])) {
        column = find_time_column(&input, &row);
        width = row.count;
        has_row = read_row(&input, &row);
    }
    wd_time *times = NULL;
    size_t count = 0;
    for (; has_row; has_row = read_row(&input, &row), count++) {
        if (row.count > width)
            input_refuse(&input, "found %zu fields where %zu should be; write a decimal point, and name any columns",
                         row.count, width);
        const char *field = column < row.count ? row.fields[column] : "";
        times = input_grow(&input, times, count, sizeof *times);
        times[count] = input_time(&input, field, "time");
        if (count > 0 && times[count] < times[count - 1])
            input_refuse(&input, "the time %.40s is earlier than the one before it", field);
    }
    input.line = 0;
    *size = count * sizeof *times;
    void *loaded = count > 0 ? malloc(*size) : NULL;
    if (!loaded)
        input_refuse(&input, count > 0 ? "out of memory" : "it holds no times");
    return memcpy(loaded, times, *size);
}
