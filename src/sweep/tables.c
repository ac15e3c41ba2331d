#include "sweep/tables.h"

#include "output/json.h"
#include "sweep/columns.h"
#include "sweep/interval.h"
#include "sweep/preview.h"
#include "sweep/run_folder.h"

#include <inttypes.h>
#include <math.h>

static bool open_table(struct job *job, const char *folder, const char *name, struct staged_file *file) {
    bytes path = {0};
    bytes_printf(&path, "%s/%s", folder, name);
    const bool is_open = job_open_output(job, "--out", path.items, file);
    bytes_free(&path);
    return is_open;
}

bool tables_open(struct tables *tables, struct job *job, const char *folder) {
    return open_table(job, folder, "runs.csv", &tables->runs) &&
           open_table(job, folder, "summary.csv", &tables->summary) &&
           open_table(job, folder, "sweep.json", &tables->description);
}

struct writing {
    struct tables *tables;
    struct job *job;
    const struct schedule *schedule;
    struct columns columns;
    bytes row; /* each of its cells is followed by a comma */
};

static void put_text(struct writing *writing, const char *text, const char *suffix) {
    const size_t start = writing->row.count;
    bytes_append_text(&writing->row, text);
    bytes_append_text(&writing->row, suffix);
    bytes_quote_csv(&writing->row, start);
    bytes_append_char(&writing->row, ',');
}

static void put_real(struct writing *writing, double value) {
    if (isfinite(value))
        bytes_append_real(&writing->row, value);
    bytes_append_char(&writing->row, ',');
}

static void end_row(struct writing *writing, struct staged_file *file) {
    VECTOR_LAST(writing->row) = '\n';
    if (writing->job->problem.count == 0)
        staged_file_write(file, writing->row.items, writing->row.count, &writing->job->problem);
    writing->row.count = 0;
}

static void put_varied_names(struct writing *writing) {
    const struct design *design = writing->schedule->design;
    for (size_t i = 0; i < design->columns.count; i++) {
        const char *name = design->columns.items[i].name;
        put_text(writing, columns_prefix_of_varied(&writing->columns, name), name);
    }
}

static void put_varied_values(struct writing *writing, size_t point) {
    const struct design *design = writing->schedule->design;
    for (size_t i = 0; i < design->columns.count; i++)
        put_text(writing, design_value(design, point, i), "");
}

/* Then its mean may be over fewer runs than the others. */
static bool has_gaps(const struct writing *writing, const struct column *column) {
    return column->values < writing->schedule->ended - writing->schedule->failed;
}

static void write_headers(struct writing *writing) {
    const struct sweep_config *config = writing->schedule->config;
    const struct column *const end = writing->columns.list.items + writing->columns.list.count;
    put_varied_names(writing);
    bytes_append_text(&writing->row, "seed,digest,");
    for (const struct column *column = writing->columns.list.items; column != end; column++)
        put_text(writing, column->heading.items, "");
    bytes_append_text(&writing->row, config->keeps_files ? "files,error," : "error,");
    end_row(writing, &writing->tables->runs);

    put_varied_names(writing);
    for (const struct column *column = writing->columns.list.items; column != end; column++) {
        put_text(writing, column->heading.items, "_mean");
        put_text(writing, column->heading.items, "_ci95");
        if (has_gaps(writing, column))
            put_text(writing, column->heading.items, "_runs");
    }
    bytes_append_text(&writing->row, config->precisions.count > 0 ? "runs,failed,precise," : "runs,failed,");
    end_row(writing, &writing->tables->summary);
}

static void write_run(struct writing *writing, size_t point, const struct slip *outcome) {
    const bool is_done = outcome->kind == SLIP_DONE;
    put_varied_values(writing, point);
    bytes_printf(&writing->row, "%" PRIu64 ",", outcome->run.seed);
    if (is_done)
        bytes_printf(&writing->row, "%016" PRIx64, outcome->digest);
    bytes_append_char(&writing->row, ',');
    for (size_t i = 0; i < writing->columns.list.count; i++) {
        if (writing->columns.list.items[i].value)
            bytes_append_text(&writing->row, writing->columns.list.items[i].value);
        bytes_append_char(&writing->row, ',');
    }
    if (writing->schedule->config->keeps_files) {
        if (is_done)
            run_folder_print(outcome->run, &writing->row);
        bytes_append_char(&writing->row, ',');
    }
    put_text(writing, is_done ? "" : slip_find(outcome, CAUSE_SUBJECT, ""), "");
    end_row(writing, &writing->tables->runs);
}

static void write_summary(struct writing *writing, size_t point, uint32_t failed) {
    const struct point_state *state = &writing->schedule->points[point];
    put_varied_values(writing, point);
    for (size_t i = 0; i < writing->columns.list.count; i++) {
        const struct column *column = &writing->columns.list.items[i];
        put_real(writing, column_mean(column));
        put_real(writing, interval_half_width(&column->tally));
        if (has_gaps(writing, column))
            put_real(writing, (double)column->tally.count);
    }
    bytes_printf(&writing->row, "%u,%u,", state->ended - failed, failed);
    if (writing->schedule->config->precisions.count > 0)
        bytes_printf(&writing->row, "%d,", state->is_precise);
    end_row(writing, &writing->tables->summary);
}

static void write_point(struct writing *writing, size_t point, struct preview *preview) {
    const struct schedule *schedule = writing->schedule;
    uint32_t failed = 0;
    columns_begin_point(&writing->columns);
    for (uint32_t replication = 0; replication < schedule->points[point].ended; replication++) {
        const struct slip *outcome = schedule_outcome(schedule, point, replication);
        failed += outcome->kind != SLIP_DONE;
        columns_take(&writing->columns, outcome);
        write_run(writing, point, outcome);
        journal_keep(schedule->journal, outcome);
    }
    write_summary(writing, point, failed);
    preview_add_point(preview, point, failed);
}

static void put_if_given(struct json *json, const char *key, const char *text) {
    if (text)
        json_put_text(json, key, text);
}

static bool is_overridden(const struct model_config *model, size_t setting) {
    for (size_t later = setting + 1; later < model->settings.count; later++)
        if (strcmp(model->settings.items[later].name, model->settings.items[setting].name) == 0)
            return true;
    return false;
}

/* What it takes to repeat a row, beyond the row itself. */
static void describe(const struct writing *writing, bytes *text) {
    const struct schedule *schedule = writing->schedule;
    const struct sweep_config *config = schedule->config;
    struct json json = json_begin(text);
    json_put_text(&json, "model", writing->job->request.definition->name);
    json_put_text(&json, "version", WD_VERSION);
    put_if_given(&json, "until", config->model.until);
    if (config->model.max_chain > 0)
        json_put_count(&json, "max_chain", config->model.max_chain);
    put_if_given(&json, "branch", config->run.checkpoint.resume);
    json_new_line(&json);
    json_open_object(&json, "set");
    for (size_t i = 0; i < config->model.settings.count; i++)
        if (!is_overridden(&config->model, i))
            json_put_text(&json, config->model.settings.items[i].name, config->model.settings.items[i].value);
    json_close_object(&json);
    json_new_line(&json);
    json_open_array(&json, "varied");
    for (size_t i = 0; i < schedule->design->columns.count; i++) {
        const char *name = schedule->design->columns.items[i].name;
        bytes heading = {0};
        bytes_printf(&heading, "%s%s", columns_prefix_of_varied(&writing->columns, name), name);
        json_put_text(&json, NULL, heading.items);
        bytes_free(&heading);
    }
    json_close_array(&json);
    json_put_count(&json, "points", schedule->point_count);
    json_put_count(&json, "runs", schedule->ended);
    json_put_count(&json, "failed", schedule->failed);
    json_end(&json);
}

/* All are checked before any gets its name. The journal is last, as the sweep has not ended until then. */
static bool publish(struct writing *writing) {
    struct tables *tables = writing->tables;
    struct job *job = writing->job;
    describe(writing, &writing->row);
    return job->problem.count == 0 &&
           staged_file_write(&tables->description, writing->row.items, writing->row.count, &job->problem) &&
           staged_file_flush(&tables->description, &job->problem) &&
           staged_file_flush(&tables->summary, &job->problem) && job_publish_output(job, &tables->runs, NULL) &&
           job_publish_output(job, &tables->summary, NULL) && job_publish_output(job, &tables->description, NULL) &&
           journal_finish(writing->schedule->journal);
}

bool tables_write(struct tables *tables, struct job *job, const struct schedule *schedule, bytes *printout) {
    struct writing writing = {tables, job, schedule, columns_find(schedule)};
    struct preview preview = preview_begin(schedule, &writing.columns);
    write_headers(&writing);
    for (size_t point = 0; point < schedule->point_count && job->problem.count == 0; point++)
        write_point(&writing, point, &preview);
    const bool is_published = publish(&writing);
    preview_end(&preview, is_published ? printout : NULL);
    columns_free(&writing.columns);
    bytes_free(&writing.row);
    return is_published;
}

void tables_close(struct tables *tables) {
    struct staged_file *const files[] = {&tables->runs, &tables->summary, &tables->description};
    for (size_t i = 0; i < LENGTH(files); i++) {
        staged_file_discard(files[i]);
        staged_file_free(files[i]);
    }
}
