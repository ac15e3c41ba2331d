/* A file of times: one on each line, perhaps under a heading, or the column `time` of a CSV file. */
#include "frames/arrivals.h"

#include <warpdevs/input.h>

void *arrivals_load(wd_builder *builder, const void *path, size_t *size) {
    wd_reader input = wd_reader_open(builder, path);
    input.formats = "A file of arrivals has a time on each line, or is CSV with a column named time";
    wd_csv *table = wd_csv_open(&input, WD_NAMES("time"));
    input.formats = NULL;
    wd_time *times = NULL;
    size_t count = 0;
    for (; wd_csv_next(table); count++) {
        times = wd_reader_grow(&input, times, count, sizeof *times);
        times[count] = wd_csv_time(table, 0, "time");
        if (count > 0 && times[count] < times[count - 1])
            wd_reader_refuse(&input, "the time %.40s is earlier than the one before it", wd_csv_text(table, 0));
    }
    input.line = 0;
    if (count == 0)
        wd_reader_refuse(&input, "it holds no times");
    return wd_loader_result(builder, times, count * sizeof *times, size);
}
