#include "base/clock.h"
#include "output/output.h"

static struct output *output_of(void *sink) {
    _Static_assert(offsetof(struct row_sink, outlet) == 0, "an outlet is also its sink");
    return (struct output *)((char *)sink - offsetof(struct output, writing.sink));
}

static bytes *begin_row(struct row_outlet *outlet, uint32_t file) {
    struct output *output = output_of(outlet);
    struct dictation *dictation = &output->writing.dictation;
    if (!dictation->mailbox)
        return staged_file_buffer(&output->files[file]);
    draft_begin(&dictation->pad, DRAFT_TEXT, file, 0);
    return &dictation->pad.drafts;
}

static void end_row(struct row_outlet *outlet, uint32_t file) {
    struct output *output = output_of(outlet);
    if (output->writing.dictation.mailbox)
        draft_end(&output->writing.dictation.pad);
    else if (UNLIKELY(!staged_file_add(&output->files[file], &output->problem)))
        output->sink.broken = true;
}

/* A VCD trace has a line before the rows of each new time. */
void row_writing_add(struct output *output, uint32_t file, wd_time tick, const void *data, size_t size) {
    bytes *buffer = begin_row(&output->writing.sink.outlet, file);
    if (UNLIKELY(output->trace_plan.is_vcd) && file == output->model->files.count && tick != output->vcd_time) {
        output->vcd_time = tick;
        bytes_append_char(buffer, '#');
        bytes_append_integer(buffer, tick);
        bytes_append_char(buffer, '\n');
    }
    copy_short(bytes_extend(buffer, size), data, size);
    end_row(&output->writing.sink.outlet, file);
}

/* Takes rows for as long as they are of the first one's file, and returns how many. */
static size_t hold_rows(struct staged_file *file, const struct stamped_row *const *rows, size_t count) {
    const uint32_t number = rows[0]->file;
    bytes buffer = *staged_file_buffer(file);
    size_t taken = 0;
    for (; taken < count && rows[taken]->file == number; taken++) {
        const size_t size = rows[taken]->size;
        char *to = bytes_room(&buffer, size + ROW_SLACK);
        /* Rows come in no order of size, and one fixed copy costs less than a mispredicted branch. */
        if (LIKELY(size <= ROW_SLACK))
            memcpy(to, rows[taken] + 1, ROW_SLACK);
        else
            memcpy(to, rows[taken] + 1, size);
        buffer.count += size;
    }
    file->held = buffer;
    staged_file_hold(file);
    return taken;
}

/* A section's rows lie before any failure of the model, so they are written even if that has broken the sink. */
static void write_section(struct row_sink *sink, const struct stamped_row *const *rows, size_t count,
                          const uint64_t *offsets) {
    struct output *output = output_of(sink);
    if (!offsets) {
        for (size_t i = 0; i < count; i++)
            row_writing_add(output, rows[i]->file, rows[i]->tick, rows[i] + 1, rows[i]->size);
        return;
    }
    for (size_t i = 0; i < output_row_files(output); i++) {
        struct staged_file *file = &output->files[i];
        if (file->stream && !staged_file_seek(file, output->writing.origins[i] + offsets[i], &output->problem))
            output->sink.broken = true;
    }
    for (size_t i = 0; i < count;)
        i += hold_rows(&output->files[rows[i]->file], rows + i, count - i);
    output->writing.is_behind = true;
    output->writing.next_file = 0;
}

/* Linux lets one process at a time write to a file, and the others spin. All writers get their sections at the same
 * moment, so each writes a piece at a time, and leaves gaps for the others. A rank that is idle has nothing to lose. */
bool row_writing_go_on(struct output *output, bool is_idle) {
    struct row_writing *writing = &output->writing;
    const double start = clock_seconds();
    if (!is_idle && start < writing->next_write)
        return false;
    while (writing->next_file < output_row_files(output) && output->files[writing->next_file].held_end == 0)
        writing->next_file++;
    writing->is_behind = writing->next_file < output_row_files(output);
    if (writing->is_behind && !staged_file_write_piece(&output->files[writing->next_file], &output->problem))
        output->sink.broken = true;
    const double now = clock_seconds();
    writing->next_write = now + (writing->sink.writer_count - 1) * (now - start);
    return writing->is_behind;
}

void row_writing_drain(struct output *output) {
    dictation_flush(&output->writing.dictation);
    for (size_t i = 0; i < output_row_files(output); i++)
        if (output->files[i].stream && !staged_file_drain(&output->files[i], &output->problem))
            output->sink.broken = true;
    output->writing.is_behind = false;
}

void row_writing_init(struct output *output) {
    output->writing =
        (struct row_writing){.sink = {.outlet = {begin_row, end_row}, .writer_count = 1, .write = write_section},
                             .origins = allocate_zeroed(output_row_files(output), sizeof *output->writing.origins)};
}

void row_writing_free(struct row_writing *writing) {
    free(writing->origins);
    bytes_free(&writing->dictation.pad.drafts);
    scribe_free(&writing->scribe);
}
