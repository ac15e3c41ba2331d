#include "output/scribe.h"

#include "output/output.h"
#include "runtime/row_text.h"

ALWAYS_INLINE void print_trace_row(struct scribe *scribe, const struct model *model, const struct row_draft *draft,
                                   bytes *row) {
    const struct traced_event *event = (const struct traced_event *)(draft + 1);
    const struct traced_port *ports = (const struct traced_port *)(event + 1);
    const size_t count = draft->number;
    VECTOR_RESERVE(scribe->messages, count);
    wd_message *messages = scribe->messages.items;
    for (size_t i = 0; i < count; i++) {
        messages[i].port = ports[i].port;
        messages[i].index = ports[i].index;
    }
    const struct interface *interface = model->kinds.items[event->atomic_kind]->interface;
    const struct trace_row traced = {event->tick, event->place, (enum row_kind)draft->form, interface, messages, count};
    char *to = trace_row_put(&scribe->labels, model, traced, row);
    const size_t detail_size = draft->size - sizeof *event - count * sizeof *ports;
    if (detail_size > 0) {
        const size_t detail = row->count = (size_t)(to - row->items);
        copy_short(bytes_extend(row, detail_size), ports + count, detail_size);
        if (UNLIKELY(may_need_csv_quotes((const char *)(ports + count), detail_size)))
            bytes_quote_unusual_csv(row, detail);
        to = bytes_room(row, 1);
    }
    *to = '\n';
    bytes_end_at(row, to + 1);
}

static void print_record(struct scribe *scribe, const struct model *model, const struct row_draft *draft, bytes *row) {
    const char *cell = (const char *)(draft + 1);
    for (const wd_field *column = model->files.items[draft->number].table->columns; column->name; column++) {
        if (column_has_numbers(column)) {
            row_append_number(&scribe->labels, model, column, cell, row);
            cell += sizeof(union number_cell);
        } else {
            bytes_append_text(row, cell);
            cell += strlen(cell) + 1;
        }
        row_end_cell(column, row);
    }
}

static void write_pad(struct scribe *scribe, const bytes *pad, struct output *output) {
    const struct model *model = output->model;
    struct staged_file *const files = output->files;
    const char *const end = pad->items + pad->count;
    for (const char *next = pad->items + sizeof(struct pad_header); next < end;) {
        const struct row_draft *draft = (const struct row_draft *)next;
        next += sizeof *draft + ROUND_UP((size_t)draft->size, 8);
        struct staged_file *file = &files[draft->form < ROW_KINDS ? model->files.count : draft->number];
        bytes *row = staged_file_buffer(file);
        if (draft->form < ROW_KINDS)
            print_trace_row(scribe, model, draft, row);
        else if (draft->form == DRAFT_RECORD)
            print_record(scribe, model, draft, row);
        else
            copy_short(bytes_extend(row, draft->size), draft + 1, draft->size);
        staged_file_add(file, &output->problem);
    }
    /* Only a flush passes on a pad that is not full. */
    if (pad->count < DRAFT_PAD_BYTES)
        row_writing_drain(output);
}

static bool is_whole(const bytes *pad) {
    return ((const struct pad_header *)pad->items)->size == pad->count;
}

bool scribe_write_next(struct scribe *scribe, struct mailbox *mailbox, struct output *output) {
    bytes parcel;
    if (!mailbox_open(mailbox, &parcel))
        return false;
    if (!scribe->labels.paths)
        labels_init(&scribe->labels, output->model);
    if (scribe->long_pad.count == 0 && is_whole(&parcel)) {
        write_pad(scribe, &parcel, output);
        return true;
    }
    bytes_append_all(&scribe->long_pad, &parcel);
    if (is_whole(&scribe->long_pad)) {
        write_pad(scribe, &scribe->long_pad, output);
        scribe->long_pad.count = 0;
    }
    return true;
}

void scribe_free(struct scribe *scribe) {
    labels_free(&scribe->labels);
    bytes_free(&scribe->long_pad);
    free(scribe->messages.items);
}
