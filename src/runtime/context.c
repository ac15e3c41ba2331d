/* What a model's functions ask of their context: time, identity, outputs, failure. */
#include "runtime/context.h"

#include "model/cursor.h"
#include "runtime/sampler.h"

#include <assert.h>
#include <math.h>

const char *phase_name(enum phase phase) {
    static const char *const names[PHASE_NONE] = {
        "init", "internal transition", "external transition", "output", "time advance", "print", "observe", "report"};
    assert(phase < PHASE_NONE);
    return names[phase];
}

void context_init(wd_context *ctx, const struct model *model, struct wanted_effects wanted) {
    *ctx = (wd_context){.phase = PHASE_NONE,
                        .shows_all = wanted.trace || wanted.states,
                        .has_aftermath = wanted.trace || wanted.states,
                        .seed = model->seed,
                        .ticks_per_unit = model->scale.per_unit,
                        .model = model,
                        .wanted = wanted,
                        .unlimited_kinds = wanted.trace ? trace_plan_unlimited_kinds(&wanted.plan) : 0,
                        .store.budget = SIZE_MAX};
    /* Also without a trace, since `verify` turns one on to tell a story. */
    labels_init(&ctx->labels, model);
    ziggurat_init(&ctx->ziggurat);
    ctx->layer_widths = ctx->ziggurat.widths;
}

void context_free(wd_context *ctx) {
    block_store_free(&ctx->store);
    bytes_free(&ctx->text);
    labels_free(&ctx->labels);
    for (size_t i = 0; i < ctx->counts.count; i++)
        free(ctx->counts.items[i].name);
    free(ctx->counts.items);
    table_free(&ctx->count_names);
}

uint32_t wd_outer_index(const wd_context *ctx, uint32_t arrays) {
    uint32_t count = 0;
    model_index_on_path(ctx->model, ctx->atomic->place, UINT32_MAX, &count);
    return arrays < count ? model_index_on_path(ctx->model, ctx->atomic->place, count - 1 - arrays, &count) : 0;
}

/* Whether the run can end before what lies too far off to count. `verify` covers all time. */
static bool may_end_in_time(const wd_context *ctx) {
    return !ctx->probe && (ctx->model->until <= WD_SPAN_TOO_LONG || ctx->model->stops || ctx->is_hosted);
}

wd_time wd_inner_round_unusual_ticks(wd_context *ctx, double units, double ticks) {
    if (units == INFINITY)
        return WD_NEVER;
    if (ticks > 0 && may_end_in_time(ctx))
        return WD_SPAN_TOO_LONG;
    if (!(fabs(ticks) < 0x1p63))
        wd_fail(ctx, "time overflow: %g time units do not fit in 63 bits of ticks%s", isnan(units) ? NAN : units,
                ticks > 0 ? "; give --until, or use a longer tick" : "");
    const wd_time whole = (wd_time)ticks;
    return whole - (ticks - (double)whole < -0.5);
}

wd_time context_distant_tick(wd_context *ctx, uint64_t span) {
    const bool fits = span < (uint64_t)(TICK_TOO_FAR - ctx->now);
    if (may_end_in_time(ctx) && (!fits || span >= WD_SPAN_TOO_LONG))
        return TICK_TOO_FAR;
    if (!fits)
        context_fail_overflow(ctx);
    return ctx->now + (wd_time)span;
}

wd_time context_unusual_firing(wd_context *ctx, wd_time advance) {
    if (advance < 0)
        wd_fail(ctx, "negative time advance (%lld ticks)", (long long)advance);
    return context_distant_tick(ctx, (uint64_t)advance);
}

void context_refuse_output(wd_context *ctx, uint32_t port, wd_time delay, size_t size) {
    if (size > WD_MAX_MESSAGE_SIZE)
        wd_fail(ctx, "a message of %zu bytes is above the limit of %zu MiB", size, WD_MAX_MESSAGE_SIZE >> 20);
    if (delay < 0)
        wd_fail(ctx, "an output has a negative delay (%lld ticks)", (long long)delay);
    if (delay == WD_NEVER)
        wd_fail(ctx, "an output has an infinite delay");
    wd_fail(ctx, "there is no output port number %u", port);
}

void context_fail_address(wd_context *ctx, const wd_message *output) {
    const struct port *port = &ctx->atomic->behaviour->interface->outputs.items[output->port];
    wd_fail(ctx, "address out of range: %s[%u] %s", port->name, output->index,
            port->is_array ? "leads to no receiver" : "is an index into a port that is not an array");
}

void context_fail_overflow(wd_context *ctx) {
    wd_fail(ctx, "time overflow: the next event lies beyond 63 bits of ticks; give --until, or use a longer tick");
}

ALWAYS_INLINE void show_output(wd_context *ctx, const wd_message *output) {
    if (ctx->wanted.states)
        ctx->emit(ctx, EFFECT_MESSAGE, output->data, output->size);
    if (ctx->wanted.trace)
        context_trace_output(ctx, output);
}

static NEVER_INLINE void show_and_route(wd_context *ctx, const wd_message *output, wd_time delay) {
    show_output(ctx, output);
    ctx->route(ctx, output, delay);
}

/* A bad pointer is the model's mistake. It must crash here, and not halfway through the routing. */
ALWAYS_INLINE void begin_sending(wd_context *ctx, const void *data, size_t size) {
    if (size > 0) {
        (void)((const volatile char *)data)[0];
        (void)((const volatile char *)data)[size - 1];
        context_postpone_if_overdue(ctx);
    }
    context_set_activity(ctx, ACTIVITY_BOOKKEEPING);
}

/* It shares its test with the checks, so that observers cost nothing until something is sent. */
static COLD void refuse_or_observe(wd_context *ctx, uint32_t port, uint32_t index, wd_time delay, const void *data,
                                   size_t size) {
    context_check_output(ctx, port, delay, size);
    const wd_message output = {port, index, data, size};
    begin_sending(ctx, data, size);
    show_output(ctx, &output);
    ctx->atomic->behaviour->observed_route(ctx, &output, delay);
    context_set_activity(ctx, ACTIVITY_MODEL);
}

/* Where the link allows it, this is inlined into models: they mostly pass constants, which settle half of the checks.
 */
__attribute__((always_inline)) inline void wd_send_to(wd_context *ctx, uint32_t port, uint32_t index, wd_time delay,
                                                      const void *data, size_t size) {
    if (UNLIKELY(ctx->phase != PHASE_OUTPUT))
        wd_fail(ctx, "only the output function can send; a transition can use wd_reply");
    if (UNLIKELY(!is_output_within(ctx->atomic->behaviour->direct_ports, port, delay, size))) {
        refuse_or_observe(ctx, port, index, delay, data, size);
        return;
    }
    const wd_message output = {port, index, data, size};
    begin_sending(ctx, data, size);
    if (UNLIKELY(ctx->shows_all))
        show_and_route(ctx, &output, delay);
    else
        ctx->route(ctx, &output, delay);
    context_set_activity(ctx, ACTIVITY_MODEL);
}

void wd_send(wd_context *ctx, uint32_t port, const void *data, size_t size) {
    wd_send_to(ctx, port, 0, 0, data, size);
}

void wd_stop(wd_context *ctx) {
    if (ctx->phase != PHASE_INTERNAL && ctx->phase != PHASE_EXTERNAL)
        wd_fail(ctx, "only a transition can stop the run");
    if (!ctx->atomic->behaviour->type->stops)
        wd_fail(ctx, "wd_stop needs .stops = true in the atomic's type");
    context_set_activity(ctx, ACTIVITY_BOOKKEEPING);
    ctx->stop(ctx);
    context_set_activity(ctx, ACTIVITY_MODEL);
}

void context_emit_text(wd_context *ctx, enum effect_kind kind) {
    context_postpone_if_overdue(ctx);
    const enum model_activity former = context_set_activity(ctx, ACTIVITY_BOOKKEEPING);
    ctx->emit(ctx, kind, ctx->text.items, ctx->text.count);
    context_set_activity(ctx, former);
}

void context_escape(wd_context *ctx, enum escape reason) {
    context_set_phase(ctx, PHASE_NONE);
    context_set_activity(ctx, ACTIVITY_MODEL);
    ctx->keep_timer = ctx->has_set_timer = false;
    ctx->is_overdue = false;
    if (ctx->sampler)
        sampler_end_reading(ctx->sampler);
    longjmp(ctx->escape, (int)reason);
}

static void begin_message_about(wd_context *ctx, uint32_t place, const wd_coupled *coupled) {
    ctx->text.count = 0;
    if (coupled == ctx->model->root)
        bytes_append_text(&ctx->text, ctx->model->root->name);
    model_print_path(ctx->model, place, coupled, &ctx->text);
    bytes_append_text(&ctx->text, " at time ");
    ticks_print(&ctx->model->scale, ctx->now, &ctx->text);
    bytes_append_text(&ctx->text, ": ");
}

void context_begin_message(wd_context *ctx) {
    begin_message_about(ctx, ctx->atomic->place, NULL);
}

void context_fail_select(wd_context *ctx, const wd_coupled *coupled, uint32_t first_place, uint32_t child) {
    begin_message_about(ctx, first_place, coupled);
    bytes_printf(&ctx->text, "Select returned child %u, which is not imminent", child);
    context_emit_text(ctx, EFFECT_ERROR);
    context_escape(ctx, ESCAPE_FAILED);
}

PRINTF(3, 0) static void emit_line(wd_context *ctx, enum effect_kind kind, const char *format, va_list arguments) {
    const enum model_activity former = context_set_activity(ctx, ACTIVITY_FORMATTING);
    context_begin_message(ctx);
    bytes_vprintf(&ctx->text, format, arguments);
    context_emit_text(ctx, kind);
    context_set_activity(ctx, former);
}

void wd_log(wd_context *ctx, const char *format, ...) {
    if (ctx->phase == PHASE_PRINT || ctx->phase == PHASE_OBSERVE)
        wd_fail(ctx, "%s function cannot log", ctx->phase == PHASE_PRINT ? "a print" : "an observe");
    va_list arguments;
    va_start(arguments, format);
    emit_line(ctx, EFFECT_LOG, format, arguments);
    va_end(arguments);
}

void wd_fail(wd_context *ctx, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    emit_line(ctx, EFFECT_ERROR, format, arguments);
    va_end(arguments);
    context_escape(ctx, ESCAPE_FAILED);
}

void context_postpone(wd_context *ctx) {
    assert(ctx->is_speculative);
    context_escape(ctx, ESCAPE_POSTPONED);
}
