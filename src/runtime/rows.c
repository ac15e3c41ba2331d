/* Turns transitions and records into rows of text, or into drafts of rows, on the rank where they happen. */
#include "runtime/drafts.h"
#include "runtime/row_text.h"
#include "runtime/unset_bytes.h"
#include "runtime/vcd_changes.h"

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

void wd_print_time(wd_context *ctx, wd_time time) {
    begin_print(ctx);
    if (time == WD_NEVER)
        bytes_append_text(ctx->printed, "never");
    else
        row_append_time(&ctx->labels, ctx->model, time, ctx->printed);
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

/* Only a rank that is alone has a pad, and that repeats no transition. */
ALWAYS_INLINE bool makes_drafts(const wd_context *ctx) {
    return ctx->outlet && ctx->outlet->pad;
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

ALWAYS_INLINE bool has_detail(const wd_context *ctx, enum row_kind kind) {
    const wd_atomic *type = ctx->atomic->behaviour->type;
    return kind == ROW_OUTPUT ? type->print_output != NULL : type->print_state != NULL;
}

/* The messages are a transition's inputs, or one output. */
ALWAYS_INLINE void trace_as_csv(wd_context *ctx, enum row_kind kind, const wd_message *messages, size_t count) {
    const struct atomic *atomic = ctx->atomic;
    bytes *row = begin_row(ctx, trace_file(ctx));
    const struct trace_row traced = {ctx->now, atomic->place, kind, atomic->behaviour->interface, messages, count};
    char *to = trace_row_put(&ctx->labels, ctx->model, traced, row);
    if (has_detail(ctx, kind)) {
        const size_t detail = row->count = (size_t)(to - row->items);
        context_print(ctx, kind == ROW_OUTPUT ? messages : NULL, row);
        bytes_quote_csv(row, detail);
        to = bytes_room(row, 1);
    }
    *to = '\n';
    bytes_end_at(row, to + 1);
    end_row(ctx, trace_file(ctx));
}

/* Only this rank has the state, so it prints the detail itself. */
ALWAYS_INLINE void trace_as_draft(wd_context *ctx, enum row_kind kind, const wd_message *messages, size_t count) {
    const struct atomic *atomic = ctx->atomic;
    struct draft_pad *pad = ctx->outlet->pad;
    const size_t size = sizeof(struct traced_event) + count * sizeof(struct traced_port);
    struct traced_event *event = draft_begin(pad, kind, (uint32_t)count, size);
    *event = (struct traced_event){ctx->now, atomic->place, atomic->behaviour->kind};
    for (size_t i = 0; i < count; i++)
        ((struct traced_port *)(event + 1))[i] = (struct traced_port){messages[i].port, messages[i].index};
    if (has_detail(ctx, kind))
        context_print(ctx, kind == ROW_OUTPUT ? messages : NULL, &pad->drafts);
    draft_end(pad);
}

ALWAYS_INLINE bool is_traced(const wd_context *ctx, enum row_kind kind) {
    return LIKELY(ctx->unlimited_kinds >> kind & 1) ||
           (ctx->wanted.trace && trace_plan_has(&ctx->wanted.plan, kind, ctx->atomic->place, ctx->now));
}

static NEVER_INLINE void print_output_row(wd_context *ctx, const wd_message *output) {
    if (ctx->wanted.plan.is_vcd)
        vcd_trace_output(ctx, output);
    else
        trace_as_csv(ctx, ROW_OUTPUT, output, 1);
}

void context_trace_output(wd_context *ctx, const wd_message *output) {
    if (!is_traced(ctx, ROW_OUTPUT))
        return;
    if (makes_drafts(ctx))
        trace_as_draft(ctx, ROW_OUTPUT, output, 1);
    else
        print_output_row(ctx, output);
}

static NEVER_INLINE void print_transition_row(wd_context *ctx, enum row_kind kind, const wd_message *inputs,
                                              size_t count) {
    if (ctx->wanted.plan.is_vcd)
        vcd_trace_transition(ctx, inputs, count);
    else if (kind != ROW_OUTPUT) /* which spares the compiler that case */
        trace_as_csv(ctx, kind, inputs, count);
}

ALWAYS_INLINE void trace_transition(wd_context *ctx, enum row_kind kind, const wd_message *inputs, size_t count) {
    if (kind != ROW_OUTPUT && makes_drafts(ctx) && count < DRAFT_NUMBERS)
        trace_as_draft(ctx, kind, inputs, count);
    else
        print_transition_row(ctx, kind, inputs, count);
}

static NEVER_INLINE void emit_snapshot(wd_context *ctx) {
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

/* For a column that has no numbers. */
static void append_words(wd_context *ctx, const wd_field *column, const void *value, bytes *row) {
    const size_t start = row->count;
    if (column->kind == WD_TEXT) {
        bytes_append_text(row, *(const char *const *)value ? *(const char *const *)value : "");
    } else {
        const char *const *choice = column->choices;
        for (int skipped = 0; choice && *choice && skipped != *(const int *)value; skipped++)
            choice++;
        if (!choice || !*choice)
            wd_fail(ctx, "the column %s has no choice number %d", column->name, *(const int *)value);
        bytes_append_text(row, *choice);
    }
    bytes_quote_csv(row, start);
}

ALWAYS_INLINE void append_cells(wd_context *ctx, const wd_table *table, const void *record, bytes *row, bool is_draft) {
    for (const wd_field *column = table->columns; column->name; column++) {
        const void *value = (const char *)record + column->offset;
        if (ctx->is_stack_filled && looks_unset(value, field_size(column)))
            wd_fail(ctx, "the column %s of its record was never set", column->name);
        if (!column_has_numbers(column))
            append_words(ctx, column, value, row);
        else if (is_draft)
            memcpy(bytes_extend(row, sizeof(union number_cell)), value, sizeof(union number_cell));
        else
            row_append_number(&ctx->labels, ctx->model, column, value, row);
        if (!is_draft)
            row_end_cell(column, row);
        else if (!column_has_numbers(column))
            bytes_append_char(row, '\0');
    }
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
    if (makes_drafts(ctx)) {
        draft_last(ctx->outlet->pad)->form = DRAFT_RECORD;
        append_cells(ctx, table, row, text, true);
    } else {
        append_cells(ctx, table, row, text, false);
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
