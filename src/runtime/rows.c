/* Turns transitions and records into rows of text, on the rank where they happen. */
#include "model/cursor.h"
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
    va_list arguments;
    va_start(arguments, format);
    bytes_vprintf(&ctx->text, format, arguments);
    va_end(arguments);
    context_set_activity(ctx, ACTIVITY_MODEL);
}

void wd_print_time(wd_context *ctx, wd_time time) {
    begin_print(ctx);
    if (time == WD_NEVER)
        bytes_append_text(&ctx->text, "never");
    else
        ticks_print(&ctx->model->scale, time, &ctx->text);
    context_set_activity(ctx, ACTIVITY_MODEL);
}

/* Writes all before the detail, and returns where that starts. */
static size_t begin_trace_row(wd_context *ctx, const char *kind, const struct ports *ports, const wd_message *messages,
                              size_t count) {
    bytes *row = &ctx->text;
    row->count = 0;
    ticks_print(&ctx->model->scale, ctx->now, row);
    bytes_append_char(row, ',');
    const size_t path = row->count;
    model_print_path(ctx->model, ctx->atomic->place, NULL, row);
    bytes_quote_csv(row, path);
    bytes_append_text(row, kind);
    const size_t port = row->count;
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            bytes_append_char(row, ' ');
        port_print(ports, messages[i].port, messages[i].index, row);
    }
    bytes_quote_csv(row, port);
    bytes_append_char(row, ',');
    return row->count;
}

static void end_trace_row(wd_context *ctx, size_t detail) {
    bytes_quote_csv(&ctx->text, detail);
    bytes_append_char(&ctx->text, '\n');
    context_emit_text(ctx, EFFECT_TRACE);
}

static void trace_output(wd_context *ctx, const wd_message *output) {
    const struct behaviour *behaviour = ctx->atomic->behaviour;
    const size_t detail = begin_trace_row(ctx, ",out,", &behaviour->interface->outputs, output, 1);
    if (behaviour->type->print_output)
        context_print_output(ctx, output);
    end_trace_row(ctx, detail);
}

static bool is_traced(const wd_context *ctx, enum row_kind kind) {
    return ctx->wanted.trace && trace_plan_has(&ctx->wanted.plan, kind, ctx->atomic->place, ctx->now);
}

void context_trace_output(wd_context *ctx, const wd_message *output) {
    if (is_traced(ctx, ROW_OUTPUT))
        (ctx->wanted.plan.is_vcd ? vcd_trace_output : trace_output)(ctx, output);
}

static void trace_transition(wd_context *ctx, enum transition_kind kind, const wd_message *inputs, size_t count) {
    static const char *const kinds[] = {[TRANSITION_INIT] = ",init,",
                                        [TRANSITION_INTERNAL] = ",int,",
                                        [TRANSITION_EXTERNAL] = ",ext,",
                                        [TRANSITION_CONFLUENT] = ",con,"};
    const struct behaviour *behaviour = ctx->atomic->behaviour;
    const size_t detail = begin_trace_row(ctx, kinds[kind], &behaviour->interface->inputs, inputs, count);
    if (behaviour->type->print_state)
        context_print_state(ctx);
    end_trace_row(ctx, detail);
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
    if (is_traced(ctx, (enum row_kind)kind) && ctx->wanted.plan.is_vcd)
        vcd_trace_transition(ctx, inputs, count);
    else if (is_traced(ctx, (enum row_kind)kind))
        trace_transition(ctx, kind, inputs, count);
    if (ctx->wanted.states)
        emit_snapshot(ctx);
    block_store_end_transition(&ctx->store);
    ctx->has_aftermath = ctx->shows_all;
}

static void append_cell(wd_context *ctx, const wd_field *column, const void *value) {
    bytes *row = &ctx->text;
    const size_t start = row->count;
    if (ctx->is_stack_filled && looks_unset(value, field_size(column)))
        wd_fail(ctx, "the column %s of its record was never set", column->name);
    switch (column->kind) {
    case WD_INTEGER:
        bytes_append_integer(row, *(const int64_t *)value);
        return;
    case WD_REAL:
        if (!isnan(*(const double *)value))
            bytes_append_real(row, *(const double *)value);
        return;
    case WD_TIME:
        if (*(const wd_time *)value != WD_NEVER)
            ticks_print(&ctx->model->scale, *(const wd_time *)value, row);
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

/* False if nobody wants the files. */
static bool begin_file_effect(wd_context *ctx, uint32_t file) {
    if (ctx->phase == PHASE_PRINT || ctx->phase == PHASE_OBSERVE)
        wd_fail(ctx, "%s function cannot write files", ctx->phase == PHASE_PRINT ? "a print" : "an observe");
    if (!ctx->wanted.files)
        return false;
    context_set_activity(ctx, ACTIVITY_FORMATTING);
    ctx->text.count = 0;
    bytes_append(&ctx->text, &file, sizeof file);
    return true;
}

static void end_file_effect(wd_context *ctx) {
    context_emit_text(ctx, EFFECT_FILE);
    context_set_activity(ctx, ACTIVITY_MODEL);
}

void wd_record(wd_context *ctx, const wd_table *table, const void *row) {
    uint32_t file = 0;
    while (file < ctx->model->files.count && ctx->model->files.items[file].table != table)
        file++;
    if (file == ctx->model->files.count)
        wd_fail(ctx, "the table %s must be listed in .tables of the atomic's type", table->file);
    if (!begin_file_effect(ctx, file))
        return;
    for (const wd_field *column = table->columns; column->name; column++) {
        append_cell(ctx, column, (const char *)row + column->offset);
        bytes_append_char(&ctx->text, column[1].name ? ',' : '\n');
    }
    end_file_effect(ctx);
}

void wd_write(wd_context *ctx, uint32_t file, const void *data, size_t size) {
    if (file >= ctx->model->files.count || ctx->model->files.items[file].table)
        wd_fail(ctx, "wd_write needs a number from wd_declare_file, not %u", file);
    if (size > WD_MAX_MESSAGE_SIZE)
        wd_fail(ctx, "a write of %zu bytes is above the limit of %zu MiB", size, WD_MAX_MESSAGE_SIZE >> 20);
    if (!begin_file_effect(ctx, file))
        return;
    bytes_append(&ctx->text, data, size);
    end_file_effect(ctx);
}
