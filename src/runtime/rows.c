/* Turns transitions and records into rows of text, on the rank where they happen. */
#include "model/cursor.h"
#include "runtime/vcd_changes.h"

#include <math.h>

static void require_print_phase(wd_context *ctx) {
    if (ctx->phase != PHASE_PRINT)
        wd_fail(ctx, "only print_state and print_output can print; use wd_log");
}

void wd_print(wd_context *ctx, const char *format, ...) {
    require_print_phase(ctx);
    va_list arguments;
    va_start(arguments, format);
    bytes_vprintf(&ctx->text, format, arguments);
    va_end(arguments);
}

void wd_print_time(wd_context *ctx, wd_time time) {
    require_print_phase(ctx);
    if (time == WD_NEVER)
        bytes_append_text(&ctx->text, "never");
    else
        ticks_print(&ctx->model->scale, time, &ctx->text);
}

/* Writes all before the detail, and returns where that starts. */
static size_t begin_trace_row(wd_context *ctx, const char *kind, const struct ports *ports, const wd_message *message) {
    bytes *row = &ctx->text;
    row->count = 0;
    ticks_print(&ctx->model->scale, ctx->now, row);
    bytes_append_char(row, ',');
    const size_t path = row->count;
    model_print_path(ctx->model, ctx->atomic->place, NULL, row);
    bytes_quote_csv(row, path);
    bytes_append_text(row, kind);
    if (message) {
        const size_t port = row->count;
        port_print(ports, message->port, message->index, row);
        bytes_quote_csv(row, port);
    }
    bytes_append_char(row, ',');
    ctx->phase = PHASE_PRINT;
    return row->count;
}

static void end_trace_row(wd_context *ctx, size_t detail) {
    bytes_quote_csv(&ctx->text, detail);
    bytes_append_char(&ctx->text, '\n');
    ctx->emit(ctx, EFFECT_TRACE, ctx->text.items, ctx->text.count);
}

static void trace_output(wd_context *ctx, const wd_message *output) {
    const struct behaviour *behaviour = ctx->atomic->behaviour;
    const size_t detail = begin_trace_row(ctx, ",out,", &behaviour->interface->outputs, output);
    if (behaviour->type->print_output)
        behaviour->type->print_output(ctx, output);
    end_trace_row(ctx, detail);
}

static bool is_traced(const wd_context *ctx) {
    return ctx->observers.trace && trace_plan_has(&ctx->observers.plan, ctx->atomic->place, ctx->now);
}

void context_trace_output(wd_context *ctx, const wd_message *output) {
    if (is_traced(ctx))
        (ctx->observers.plan.is_vcd ? vcd_trace_output : trace_output)(ctx, output);
    ctx->phase = PHASE_OUTPUT;
}

static void trace_transition(wd_context *ctx, const wd_message *input) {
    const struct behaviour *behaviour = ctx->atomic->behaviour;
    const size_t detail = begin_trace_row(ctx, input ? ",ext," : ",int,", &behaviour->interface->inputs, input);
    if (behaviour->type->print_state)
        behaviour->type->print_state(ctx, ctx->atomic->state);
    end_trace_row(ctx, detail);
}

static void emit_snapshot(wd_context *ctx) {
    const struct atomic *atomic = ctx->atomic;
    const struct state_snapshot snapshot = {atomic->progress.next, atomic->progress.digest};
    ctx->text.count = 0;
    bytes_append(&ctx->text, &snapshot, sizeof snapshot);
    bytes_append(&ctx->text, atomic->state, atomic->behaviour->type->state_size);
    ctx->emit(ctx, EFFECT_STATE, ctx->text.items, ctx->text.count);
}

void context_settle(wd_context *ctx, const wd_message *input, bool initial) {
    if (is_traced(ctx) && ctx->observers.plan.is_vcd)
        vcd_trace_transition(ctx, input);
    else if (is_traced(ctx) && !initial)
        trace_transition(ctx, input);
    if (ctx->observers.states)
        emit_snapshot(ctx);
    block_store_end_transition(&ctx->store);
    ctx->has_aftermath = ctx->observed;
}

static void append_cell(wd_context *ctx, const wd_field *column, const void *value) {
    bytes *row = &ctx->text;
    const size_t start = row->count;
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
    if (ctx->phase == PHASE_PRINT)
        wd_fail(ctx, "a print function cannot write files");
    ctx->text.count = 0;
    bytes_append(&ctx->text, &file, sizeof file);
    return ctx->observers.files;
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
    ctx->emit(ctx, EFFECT_FILE, ctx->text.items, ctx->text.count);
}

void wd_write(wd_context *ctx, uint32_t file, const void *data, size_t size) {
    if (file >= ctx->model->files.count || ctx->model->files.items[file].table)
        wd_fail(ctx, "wd_write needs a number from wd_declare_file, not %u", file);
    if (size > WD_MAX_MESSAGE_SIZE)
        wd_fail(ctx, "a write of %zu bytes is above the limit of %zu MiB", size, WD_MAX_MESSAGE_SIZE >> 20);
    if (!begin_file_effect(ctx, file))
        return;
    bytes_append(&ctx->text, data, size);
    ctx->emit(ctx, EFFECT_FILE, ctx->text.items, ctx->text.count);
}
