#include "sweep/preview.h"

#include "sweep/interval.h"

#include <math.h>

enum { MOST_POINTS = 24, GAP = 3 };

static bool is_shown(const struct sweep_config *config, const struct column *column) {
    for (size_t i = 0; i < config->precisions.count; i++)
        if (strcmp(column->heading.items, config->precisions.items[i].result) == 0)
            return true;
    /* A run's own interval of a result would only confuse, beside the sweep's. */
    return config->precisions.count == 0 && !column->is_minor && column->values > 0 &&
           !strstr(column->heading.items, "_ci95");
}

static void add_cell(struct preview *preview, const char *text) {
    bytes_append(&preview->cells, text, strlen(text) + 1);
}

struct preview preview_begin(const struct schedule *schedule, const struct columns *columns) {
    struct preview preview = {schedule};
    for (size_t i = 0; i < columns->list.count && preview.result_count < MOST_PREVIEWED_RESULTS; i++)
        if (is_shown(schedule->config, &columns->list.items[i]))
            preview.results[preview.result_count++] = &columns->list.items[i];
    for (size_t i = 0; i < schedule->design->columns.count; i++)
        add_cell(&preview, schedule->design->columns.items[i].name);
    add_cell(&preview, "runs");
    for (size_t i = 0; i < preview.result_count; i++)
        add_cell(&preview, preview.results[i]->heading.items);
    return preview;
}

void preview_add_point(struct preview *preview, size_t point) {
    if (point >= MOST_POINTS)
        return;
    const struct design *design = preview->schedule->design;
    for (size_t i = 0; i < design->columns.count; i++)
        add_cell(preview, design_value(design, point, i));
    bytes_printf(&preview->cells, "%u%c", preview->schedule->points[point].ended, '\0');
    for (size_t i = 0; i < preview->result_count; i++) {
        const wd_tally *tally = &preview->results[i]->tally;
        const double half_width = interval_half_width(tally);
        if (tally->count == 0)
            bytes_append_text(&preview->cells, "none");
        else
            bytes_printf(&preview->cells, "%.6g", column_mean(preview->results[i]));
        if (!isnan(half_width))
            bytes_printf(&preview->cells, " +- %.3g", half_width);
        bytes_append_char(&preview->cells, '\0');
    }
}

static void print_aligned(const bytes *cells, size_t row_length, bytes *text) {
    const char *const end = cells->items + cells->count;
    size_t *widths = allocate_zeroed(row_length, sizeof *widths);
    size_t column = 0;
    for (const char *cell = cells->items; cell < end; cell += strlen(cell) + 1, column = (column + 1) % row_length)
        widths[column] = MAX(widths[column], strlen(cell));
    for (const char *cell = cells->items; cell < end; cell += strlen(cell) + 1, column = (column + 1) % row_length) {
        if (column + 1 < row_length)
            bytes_printf(text, "%-*s", (int)(widths[column] + GAP), cell);
        else
            bytes_printf(text, "%s\n", cell);
    }
    free(widths);
}

void preview_end(struct preview *preview, bytes *text) {
    const struct schedule *schedule = preview->schedule;
    if (text)
        print_aligned(&preview->cells, schedule->design->columns.count + 1 + preview->result_count, text);
    if (text && schedule->point_count > MOST_POINTS)
        bytes_printf(text, "and %zu more points\n", schedule->point_count - MOST_POINTS);
    bytes_free(&preview->cells);
}
