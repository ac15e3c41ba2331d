/* Turns transitions and records into rows of text, on the rank where they happen. */
#include "runtime/unset_bytes.h"
#include "runtime/vcd_changes.h"

#include <math.h>

static void begin_print(wd_context *ctx) {
    if (ctx->phase != PHASE_PRINT)
        wd_fail(ctx, "only print_state and print_output can print; use wd_log");
    context_set_activity(ctx, ACTIVITY_FORMATTING);
}

void wd_print(wd_context *ctx, const char *format, ...) {
    begin_print(ctx);
    BYTES_FORMAT_REST(ctx->printed, format);
    context_set_activity(ctx, ACTIVITY_MODEL);
}

ALWAYS_INLINE void append_time(wd_context *ctx, wd_time time, bytes *row) {
    bytes_end_at(row, labels_put_time(&ctx->labels.printed_time, &ctx->model->scale, time, row, row_room(row)));
}

void wd_print_time(wd_context *ctx, wd_time time) {
    begin_print(ctx);
    if (time == WD_NEVER)
        bytes_append_text(ctx->printed, "never");
    else
        append_time(ctx, time, ctx->printed);
    context_set_activity(ctx, ACTIVITY_MODEL);
}

/* ---- The start and the end of any row ---- */

static uint32_t trace_file(const wd_context *ctx) {
    return (uint32_t)ctx->model->files.count;
}

/* The engine mutes a transition that it repeats by replacing `emit`. */
ALWAYS_INLINE bool uses_outlet(const wd_context *ctx) {
    return LIKELY(ctx->outlet && !ctx->is_repeating);
}

/* Returns the buffer to append the row to. Both calls come where no signal can abandon the model's function. */
ALWAYS_INLINE bytes *begin_row(wd_context *ctx, uint32_t file) {
    context_postpone_if_overdue(ctx);
    if (uses_outlet(ctx))
        return ctx->outlet->begin(ctx->outlet, file);
    ctx->text.count = 0;
    if (file != trace_file(ctx))
        bytes_append(&ctx->text, &file, sizeof file);
    return &ctx->text;
}

ALWAYS_INLINE void end_row(wd_context *ctx, uint32_t file) {
    if (uses_outlet(ctx))
        ctx->outlet->end(ctx->outlet, file);
    else
        context_emit_text(ctx, file == trace_file(ctx) ? EFFECT_TRACE : EFFECT_FILE);
}

/* ---- The trace ---- */

static NEVER_INLINE char *put_any_ports(const struct ports *ports, const wd_message *messages, size_t count, bytes *row,
                                        size_t start) {
    row->count = start;
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            bytes_append_char(row, ' ');
        port_print(ports, messages[i].port, messages[i].index, row);
    }
    bytes_quote_csv(row, start);
    return row_room(row);
}

ALWAYS_INLINE char *put_ports(struct labels *labels, const struct ports *ports, const wd_message *messages,
                              size_t count, bytes *row, char *to) {
    const size_t start = (size_t)(to - row->items);
    for (size_t i = 0; i < count; i++) {
        const struct port *port = &ports->items[messages[i].port];
        const struct label *label = labels_find_port(labels, port);
        if (UNLIKELY(!label))
            return put_any_ports(ports, messages, count, row, start);
        if (i > 0) {
            *to = ' ';
            bytes_end_at(row, to + 1);
            to = row_room(row);
        }
        to = label_put(to, label);
        if (port->is_array)
            to = label_put_index(to, messages[i].index);
    }
    return to;
}

/* With a comma on either side. */
ALWAYS_INLINE char *put_kind(enum row_kind kind, char *to) {
    static const char fields[ROW_KINDS][8] = {",init,", ",int,", ",ext,", ",con,", ",out,"};
    memcpy(to, fields[kind], sizeof *fields);
    return to + strlen(",int,") + (kind == ROW_INIT);
}

/* The messages are a transition's inputs, or one output. */
ALWAYS_INLINE void trace_as_csv(wd_context *ctx, enum row_kind kind, const wd_message *messages, size_t count) {
    const struct behaviour *behaviour = ctx->atomic->behaviour;
    const bool is_output = kind == ROW_OUTPUT;
    const struct ports *ports = is_output ? &behaviour->interface->outputs : &behaviour->interface->inputs;
    struct labels *labels = &ctx->labels;
    bytes *row = begin_row(ctx, trace_file(ctx));
    char *to = labels_put_time(&labels->time, &ctx->model->scale, ctx->now, row, row_room(row));
    to = put_kind(kind, labels_put_path(labels, ctx->model, ctx->atomic->place, row, to));
    to = put_ports(labels, ports, messages, count, row, to);
    *to++ = ',';
    if (is_output ? behaviour->type->print_output != NULL : behaviour->type->print_state != NULL) {
        const size_t detail = row->count = (size_t)(to - row->items);
        context_print(ctx, is_output ? messages : NULL, row);
        bytes_quote_csv(row, detail);
        to = bytes_room(row, 1);
    }
    *to = '\n';
    bytes_end_at(row, to + 1);
    end_row(ctx, trace_file(ctx));
}

ALWAYS_INLINE bool is_traced(const wd_context *ctx, enum row_kind kind) {
    return ctx->wanted.trace && trace_plan_has(&ctx->wanted.plan, kind, ctx->atomic->place, ctx->now);
}

void context_trace_output(wd_context *ctx, const wd_message *output) {
    if (!is_traced(ctx, ROW_OUTPUT))
        return;
    if (ctx->wanted.plan.is_vcd)
        vcd_trace_output(ctx, output);
    else
        trace_as_csv(ctx, ROW_OUTPUT, output, 1);
}

static NEVER_INLINE void trace_transition(wd_context *ctx, enum row_kind kind, const wd_message *inputs, size_t count) {
    if (ctx->wanted.plan.is_vcd)
        vcd_trace_transition(ctx, inputs, count);
    else if (kind != ROW_OUTPUT) /* which spares the compiler that case */
        trace_as_csv(ctx, kind, inputs, count);
}

static void emit_snapshot(wd_context *ctx) {
    const struct atomic *atomic = ctx->atomic;
    const struct state_snapshot snapshot = {atomic->progress.next, atomic->progress.digest};
    ctx->text.count = 0;
    bytes_append(&ctx->text, &snapshot, sizeof snapshot);
    bytes_append(&ctx->text, atomic->state, atomic->behaviour->type->state_size);
    context_emit_text(ctx, EFFECT_STATE);
}

void context_settle(wd_context *ctx, enum transition_kind kind, const wd_message *inputs, size_t count) {
    if (is_traced(ctx, (enum row_kind)kind))
        trace_transition(ctx, (enum row_kind)kind, inputs, count);
    if (ctx->wanted.states)
        emit_snapshot(ctx);
    block_store_end_transition(&ctx->store);
    ctx->has_aftermath = ctx->shows_all;
}

/* ---- The model's files ---- */

ALWAYS_INLINE void append_cell(wd_context *ctx, const wd_field *column, const void *value, bytes *row) {
    const size_t start = row->count;
    if (ctx->is_stack_filled && looks_unset(value, field_size(column)))
        wd_fail(ctx, "the column %s of its record was never set", column->name);
    switch (column->kind) {
    case WD_INTEGER:
        bytes_end_at(row, decimal_put_signed(bytes_room(row, DECIMAL_ROOM), *(const int64_t *)value));
        return;
    case WD_REAL:
        if (!isnan(*(const double *)value))
            bytes_append_real(row, *(const double *)value);
        return;
    case WD_TIME:
        if (*(const wd_time *)value != WD_NEVER)
            append_time(ctx, *(const wd_time *)value, row);
        return;
    case WD_TEXT:
        bytes_append_text(row, *(const char *const *)value ? *(const char *const *)value : "");
        break;
    case WD_CHOICE: {
        const char *const *choice = column->choices;
        for (int skipped = 0; choice && *choice && skipped != *(const int *)value; skipped++)
            choice++;
        if (!choice || !*choice)
            wd_fail(ctx, "the column %s has no choice number %d", column->name, *(const int *)value);
        bytes_append_text(row, *choice);
        break;
    }
    }
    bytes_quote_csv(row, start);
}

/* NULL if nobody wants the files. */
ALWAYS_INLINE bytes *begin_file_row(wd_context *ctx, uint32_t file) {
    if (ctx->phase == PHASE_PRINT || ctx->phase == PHASE_OBSERVE)
        wd_fail(ctx, "%s function cannot write files", ctx->phase == PHASE_PRINT ? "a print" : "an observe");
    if (!ctx->wanted.files) {
        ctx->unkept_file = MAX(ctx->unkept_file, file + 1);
        return NULL;
    }
    context_set_activity(ctx, ACTIVITY_BOOKKEEPING);
    bytes *row = begin_row(ctx, file);
    context_set_activity(ctx, ACTIVITY_FORMATTING);
    return row;
}

ALWAYS_INLINE void end_file_row(wd_context *ctx, uint32_t file) {
    context_set_activity(ctx, ACTIVITY_BOOKKEEPING);
    end_row(ctx, file);
    context_set_activity(ctx, ACTIVITY_MODEL);
}

void wd_record(wd_context *ctx, const wd_table *table, const void *row) {
    uint32_t file = 0;
    while (file < ctx->model->files.count && ctx->model->files.items[file].table != table)
        file++;
    if (file == ctx->model->files.count)
        wd_fail(ctx, "the table %s must be listed in .tables of the atomic's type", table->file);
    bytes *text = begin_file_row(ctx, file);
    if (!text)
        return;
    for (const wd_field *column = table->columns; column->name; column++) {
        append_cell(ctx, column, (const char *)row + column->offset, text);
        bytes_append_char(text, column[1].name ? ',' : '\n');
    }
    end_file_row(ctx, file);
}

void wd_write(wd_context *ctx, uint32_t file, const void *data, size_t size) {
    if (file >= ctx->model->files.count || ctx->model->files.items[file].table)
        wd_fail(ctx, "wd_write needs a number from wd_declare_file, not %u", file);
    if (size > WD_MAX_MESSAGE_SIZE)
        wd_fail(ctx, "a write of %zu bytes is above the limit of %zu MiB", size, WD_MAX_MESSAGE_SIZE >> 20);
    bytes *row = begin_file_row(ctx, file);
    if (!row)
        return;
    bytes_append(row, data, size);
    end_file_row(ctx, file);
}
