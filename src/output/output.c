#include "output/output.h"

#include "model/cursor.h"

#include <unistd.h>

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
        staged_file_write(&output->trace, effect->data, effect->size, &output->problem);
        break;
    case EFFECT_FILE:
        memcpy(&file, effect->data, sizeof file);
        staged_file_write(&output->files.items[file], effect->data + sizeof file, effect->size - sizeof file,
                          &output->problem);
        break;
    case EFFECT_LOG:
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
    case EFFECT_STATE:
        break;
    }
    sink->broken = output->problem.count > 0;
}

void output_init(struct output *output, const struct model *model, uint64_t max_chain) {
    *output = (struct output){.sink.commit = commit, .model = model, .max_chain = max_chain, .results.model = model};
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

static bool open_files(struct output *output, const char *folder) {
    bytes text = {0};
    bool opened = make_folders(folder, &output->problem);
    for (size_t i = 0; opened && i < output->model->files.count; i++) {
        struct staged_file *file = &VECTOR_PUSH(output->files);
        text.count = 0;
        bytes_printf(&text, "%s/%s", folder, output->model->files.items[i].name);
        opened = staged_file_open(file, bytes_text(&text), &output->problem);
        text.count = 0;
        append_header(&output->model->files.items[i], &text);
        opened = opened && staged_file_write(file, text.items, text.count, &output->problem);
    }
    bytes_free(&text);
    return opened;
}

static void remove_older(const struct staged_file *file) {
    if (file->partial_path.count > 0)
        (void)unlink(file->path.items);
}

bool output_open(struct output *output, const char *trace, const char *folder) {
    static const char header[] = "time,model,kind,port,detail\n";
    if (folder && !open_files(output, folder))
        return false;
    if (trace && !(staged_file_open(&output->trace, trace, &output->problem) &&
                   staged_file_write(&output->trace, header, sizeof header - 1, &output->problem)))
        return false;
    /* Or a run that is killed would leave an earlier run's files looking like its own. */
    remove_older(&output->trace);
    for (size_t i = 0; i < output->files.count; i++)
        remove_older(&output->files.items[i]);
    return true;
}

bool output_close(struct output *output, bool completed) {
    for (size_t i = 0; i < output->files.count; i++)
        staged_file_close(&output->files.items[i], &output->problem);
    if (output->model_failed || (completed && output->problem.count == 0))
        staged_file_publish(&output->trace, &output->problem);
    for (size_t i = 0; completed && output->problem.count == 0 && i < output->files.count; i++)
        staged_file_publish(&output->files.items[i], &output->problem);
    return output->problem.count == 0;
}

void output_free(struct output *output) {
    staged_file_free(&output->trace);
    for (size_t i = 0; i < output->files.count; i++)
        staged_file_free(&output->files.items[i]);
    free(output->files.items);
    results_free(&output->results);
    bytes_free(&output->problem);
}
