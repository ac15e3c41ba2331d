#include "output/output.h"

#include "base/hash.h"
#include "model/cursor.h"
#include "output/samples.h"
#include "output/vcd.h"

#include <inttypes.h>

static void note_deep_firing(struct output *output, const struct effect *effect) {
    if (effect->tick != output->loop_tick)
        output->loop_count = 0;
    output->loop_tick = effect->tick;
    size_t position = 0;
    while (position < MIN(output->loop_count, MOST_LOOP_NAMES) && output->loop[position] != effect->place)
        position++;
    output->loop_count = MAX(output->loop_count, position + 1);
    memmove(output->loop + 1, output->loop, position * sizeof *output->loop);
    output->loop[0] = effect->place;
}

static void explain_chain_limit(struct output *output, const struct effect *effect) {
    bytes *text = &output->problem;
    bytes_append_text(text, "at time ");
    ticks_print(&output->model->scale, effect->tick, text);
    bytes_printf(text, ": a zero-time chain is longer than --max-chain, %llu; the loop is ",
                 (unsigned long long)output->max_chain);
    if (output->loop_count == 0 || effect->tick != output->loop_tick)
        note_deep_firing(output, effect);
    for (size_t i = MIN(output->loop_count, MOST_LOOP_NAMES); i-- > 0;) {
        model_print_path(output->model, output->loop[i], NULL, text);
        bytes_append_text(text, i > 0 ? ", " : output->loop_count > MOST_LOOP_NAMES ? " and others" : "");
    }
}

static void commit(struct sink *sink, const struct effect *effect) {
    struct output *output = (struct output *)sink;
    uint32_t file = 0;
    if (sink->broken)
        return;
    switch (effect->kind) {
    case EFFECT_TRACE:
        row_writing_add(output, (uint32_t)output->model->files.count, effect->tick, effect->data, effect->size);
        break;
    case EFFECT_FILE:
        memcpy(&file, effect->data, sizeof file);
        row_writing_add(output, file, effect->tick, effect->data + sizeof file, effect->size - sizeof file);
        break;
    case EFFECT_LOG:
        if (!output->drops_log)
            (void)fprintf(stderr, "%.*s\n", (int)effect->size, effect->data);
        break;
    case EFFECT_ERROR:
        bytes_append(&output->problem, effect->data, effect->size);
        output->model_failed = true;
        break;
    case EFFECT_DEEP_FIRING:
        note_deep_firing(output, effect);
        break;
    case EFFECT_CHAIN_LIMIT:
        explain_chain_limit(output, effect);
        output->model_failed = true;
        break;
    case EFFECT_RESULT:
        output->model_failed = !results_fold(&output->results, effect, &output->problem);
        break;
    case EFFECT_ROOT_OUTPUT:
        output->root_outputs->commit(output->root_outputs, effect);
        output->root_output_count++;
        break;
    case EFFECT_STATE:
    case EFFECT_MESSAGE:
        break;
    }
    sink->broken = output->problem.count > 0;
}

void output_init(struct output *output, const struct model *model, uint64_t max_chain) {
    *output = (struct output){.sink.commit = commit, .model = model, .max_chain = max_chain, .results.model = model};
    output->file_count = output_row_files(output);
    row_writing_init(output);
    output->files = allocate_zeroed(output->file_count, sizeof *output->files);
}

void output_add_samples(struct output *output, const struct sample_plan *plan) {
    output->sample_plan = plan;
    output->file_count += plan->files.count;
    free(output->files);
    output->files = allocate_zeroed(output->file_count, sizeof *output->files);
}

static size_t first_sample_file(const struct output *output) {
    return output_row_files(output);
}

bool output_write_samples(struct output *output, bytes *rows) {
    for (size_t i = first_sample_file(output); i < output->file_count; i++, rows++) {
        if (rows->count > 0 && staged_file_write(&output->files[i], rows->items, rows->count, &output->problem))
            staged_file_flush(&output->files[i], &output->problem);
        rows->count = 0;
    }
    return output->problem.count == 0;
}

/* Of a file under --out; NULL for the trace, and for one that no sample can add to. */
static const char *name_in_folder(const struct output *output, size_t number) {
    if (number < output->model->files.count)
        return output->model->files.items[number].name;
    if (number < first_sample_file(output))
        return NULL;
    const struct sample_file *file = &output->sample_plan->files.items[number - first_sample_file(output)];
    return file->is_written ? file->name : NULL;
}

static void append_header(const struct output_file *file, bytes *header) {
    bytes_append(header, file->header, file->header_size);
    for (const wd_field *column = file->table ? file->table->columns : NULL; column && column->name; column++) {
        const size_t start = header->count;
        bytes_append_text(header, column->name);
        bytes_quote_csv(header, start);
        bytes_append_char(header, column[1].name ? ',' : '\n');
    }
}

static void name_trace_mark(struct output *output) {
    const struct trace_plan *plan = &output->trace_plan;
    const size_t size = place_set_words(output->model) * sizeof *plan->chosen;
    if (plan->is_vcd || plan->from || plan->before || plan->chosen)
        bytes_printf(&output->trace_mark_name, "/%s %" PRId64 " %" PRId64 " %" PRIx64, plan->is_vcd ? "vcd" : "csv",
                     plan->from, plan->before, plan->chosen ? hash_bytes(plan->chosen, size) : 0);
    if (plan->unusual_kinds)
        bytes_printf(&output->trace_mark_name, "/%x", plan->unusual_kinds);
}

static const char *mark_name(struct output *output, size_t number) {
    const char *name = name_in_folder(output, number);
    return name ? name : bytes_text(&output->trace_mark_name);
}

static bool names_trace(const char *name) {
    return name[0] == '\0' || name[0] == '/';
}

struct destination {
    bytes path;   /* empty if nobody wants the file */
    bytes source; /* where its beginning is, in a resumed run */
    const struct file_mark *mark;
};

/* Leaves the path empty if nobody wants the file. */
static void find_path(const struct output *output, size_t number, struct output_paths paths, bytes *path) {
    const bool is_trace = number == output->model->files.count;
    if (is_trace && paths.trace)
        bytes_append_text(path, paths.trace);
    else if (paths.folder && name_in_folder(output, number))
        bytes_printf(path, "%s/%s", paths.folder, name_in_folder(output, number));
}

bool output_claim(const struct output *output, struct output_paths paths, struct claims *claims, bytes *problem) {
    const size_t trace = output->model->files.count;
    bool claimed = true;
    for (size_t i = 0; i < output->file_count && claimed; i++) {
        bytes path = {0};
        find_path(output, i, paths, &path);
        claimed =
            !path.items || claims_add_output(claims, i == trace ? "--trace" : "--out", bytes_text(&path), problem);
        bytes_free(&path);
    }
    return claimed;
}

static void plan_file(struct output *output, size_t number, struct output_paths paths, struct destination *plan) {
    const char *name = mark_name(output, number);
    const bool is_trace = names_trace(name);
    find_path(output, number, paths, &plan->path);
    if (!plan->path.items)
        return;
    for (size_t i = 0; paths.resumed && i < paths.resumed->count; i++)
        if (is_trace ? names_trace(paths.resumed->items[i].name) : strcmp(paths.resumed->items[i].name, name) == 0)
            plan->mark = &paths.resumed->items[i];
    if (plan->mark && strcmp(plan->mark->name, name) != 0)
        bytes_printf(&output->problem,
                     "cannot continue the trace %s with another format, other paths, other kinds or other times",
                     plan->mark->path);
    else if (plan->mark)
        staged_file_find(bytes_text(&plan->path), plan->mark, &plan->source, &output->problem);
    else if (paths.resumed)
        bytes_printf(&output->notices, "%s starts at the checkpoint, since the run did not keep it before\n",
                     bytes_text(&plan->path));
}

static void open_file(struct output *output, size_t number, struct destination *plan, bool will_be_marked) {
    struct staged_file *file = &output->files[number];
    const bool is_trace = number == output->model->files.count;
    const bool is_vcd = is_trace && output->trace_plan.is_vcd;
    if (is_vcd)
        output->vcd_time = plan->mark ? vcd_last_time(bytes_text(&plan->source), plan->mark->size) : -1;
    if (plan->mark) {
        staged_file_continue(file, bytes_text(&plan->path), bytes_text(&plan->source), plan->mark, &output->problem);
    } else if (staged_file_open(file, bytes_text(&plan->path), &output->problem)) {
        bytes header = {0};
        if (is_vcd)
            vcd_declare(output->model, &output->trace_plan, &header);
        else if (is_trace)
            bytes_append_text(&header, "time,model,kind,port,detail\n");
        else if (number >= first_sample_file(output))
            samples_print_header(output->sample_plan, number - first_sample_file(output), &header);
        else
            append_header(&output->model->files.items[number], &header);
        file->hash = will_be_marked ? hash_stream_new() : NULL;
        staged_file_write(file, header.items, header.count, &output->problem);
        bytes_free(&header);
    }
}

bool output_open(struct output *output, struct output_paths paths) {
    const size_t count = output->file_count;
    struct destination *plans = allocate_zeroed(count, sizeof *plans);
    output->trace_plan = paths.trace_plan;
    name_trace_mark(output);
    for (size_t i = 0; i < count && output->problem.count == 0; i++)
        plan_file(output, i, paths, &plans[i]);
    for (size_t i = 0; i < count && output->problem.count == 0; i++)
        if (plans[i].path.items)
            open_file(output, i, &plans[i], paths.will_be_marked);
    for (size_t i = 0; i < count; i++) {
        output->is_in_use |= output->files[i].is_in_use;
        if (output->problem.count > 0)
            staged_file_discard(&output->files[i]);
        bytes_free(&plans[i].path);
        bytes_free(&plans[i].source);
    }
    free(plans);
    return output->problem.count == 0;
}

void output_reserve(struct output *output) {
    for (size_t i = 0; i < output->file_count; i++)
        staged_file_reserve(&output->files[i]);
}

bool output_mark(struct output *output, file_marks *marks) {
    for (size_t i = 0; i < output->file_count; i++) {
        if (output->files[i].partial_path.count == 0)
            continue;
        VECTOR_PUSH(*marks).name = mark_name(output, i);
        staged_file_mark(&output->files[i], &VECTOR_LAST(*marks), &output->problem);
    }
    return output->problem.count == 0;
}

/* The trace is what explains a model's failure, but it is no reason to lose an earlier run's. */
static void keep_trace_of_failure(struct output *output) {
    struct staged_file *trace = &output->files[output->model->files.count];
    if (!staged_file_has_predecessor(trace))
        staged_file_publish(trace, &output->problem);
    else if (staged_file_flush(trace, &output->problem))
        bytes_printf(&output->notices, "the trace up to the failure is in %s, so as not to replace an earlier one\n",
                     trace->partial_path.items);
}

bool output_close(struct output *output, bool completed) {
    const size_t count = output->file_count;
    if (output->model_failed)
        keep_trace_of_failure(output);
    for (size_t i = 0; i < count; i++)
        staged_file_flush(&output->files[i], &output->problem);
    for (size_t i = 0; i < count && completed && output->problem.count == 0; i++)
        staged_file_publish(&output->files[i], &output->problem);
    output_abandon(output);
    return output->problem.count == 0;
}

void output_abandon(struct output *output) {
    for (size_t i = 0; i < output->file_count; i++)
        staged_file_close(&output->files[i]);
}

void output_free(struct output *output) {
    for (size_t i = 0; i < output->file_count; i++)
        staged_file_free(&output->files[i]);
    free(output->files);
    row_writing_free(&output->writing);
    results_free(&output->results);
    bytes_free(&output->problem);
    bytes_free(&output->notices);
    bytes_free(&output->trace_mark_name);
}
