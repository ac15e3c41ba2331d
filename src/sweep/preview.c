#include "sweep/preview.h"

#include "sweep/interval.h"

#include <math.h>

enum { MOST_POINTS = 24, MOST_CHOSEN_RESULTS = 4, GAP = 3 };

static void add_named(struct preview *preview, const struct columns *columns, const char *name) {
    const struct column *column = columns_look_up(columns, name);
    for (size_t i = 0; i < preview->results.count; i++)
        if (preview->results.items[i] == column)
            return;
    if (column)
        VECTOR_PUSH(preview->results) = column;
}

static void choose_results(struct preview *preview, const struct columns *columns, bool must_differ) {
    for (size_t i = 0; i < columns->list.count && preview->results.count < MOST_CHOSEN_RESULTS; i++) {
        const struct column *column = &columns->list.items[i];
        /* A run's own interval of a result would only confuse, beside the sweep's. */
        const bool is_main = !column->is_minor && !strstr(column->heading.items, "_ci95");
        if (is_main && column->values > 0 && (column->differs || !must_differ))
            VECTOR_PUSH(preview->results) = column;
    }
}

/* With no exponent where the digits before the point are few enough to read. */
static void print_rounded(double value, int digits, bytes *text) {
    if (fabs(value) >= pow(10, digits) - 0.5 && fabs(value) < 1e12)
        bytes_printf(text, "%.0f", value);
    else
        bytes_printf(text, "%.*g", digits, value);
}

static void add_cell(struct preview *preview, const char *text) {
    bytes_append(&preview->cells, text, strlen(text) + 1);
}

struct preview preview_begin(const struct schedule *schedule, const struct columns *columns) {
    struct preview preview = {schedule};
    const struct sweep_config *config = schedule->config;
    for (size_t i = 0; i < config->shown_count; i++)
        add_named(&preview, columns, config->shown[i]);
    for (size_t i = 0; i < config->precisions.count; i++)
        add_named(&preview, columns, config->precisions.items[i].result);
    if (preview.results.count == 0)
        choose_results(&preview, columns, true);
    if (preview.results.count == 0)
        choose_results(&preview, columns, false);
    for (size_t i = 0; i < schedule->design->columns.count; i++)
        add_cell(&preview, schedule->design->columns.items[i].name);
    add_cell(&preview, "runs");
    for (size_t i = 0; i < preview.results.count; i++)
        add_cell(&preview, preview.results.items[i]->heading.items);
    return preview;
}

void preview_add_point(struct preview *preview, size_t point, uint32_t failed) {
    if (point >= MOST_POINTS)
        return;
    const struct design *design = preview->schedule->design;
    for (size_t i = 0; i < design->columns.count; i++)
        add_cell(preview, design_value(design, point, i));
    bytes_append_integer(&preview->cells, preview->schedule->points[point].ended - failed);
    if (failed > 0)
        bytes_printf(&preview->cells, " (%u failed)", failed);
    bytes_append_char(&preview->cells, '\0');
    for (size_t i = 0; i < preview->results.count; i++) {
        const wd_tally *tally = &preview->results.items[i]->tally;
        const double half_width = interval_half_width(tally);
        if (tally->count == 0)
            bytes_append_text(&preview->cells, "none");
        else
            print_rounded(column_mean(preview->results.items[i]), 6, &preview->cells);
        if (!isnan(half_width)) {
            bytes_append_text(&preview->cells, " +- ");
            print_rounded(half_width, 3, &preview->cells);
        }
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
        print_aligned(&preview->cells, schedule->design->columns.count + 1 + preview->results.count, text);
    if (text && schedule->point_count > MOST_POINTS)
        bytes_printf(text, "and %zu more points\n", schedule->point_count - MOST_POINTS);
    bytes_free(&preview->cells);
    free((void *)preview->results.items);
}
