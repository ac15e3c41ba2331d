#include "runtime/vcd_changes.h"

/* Codes leave out $, which starts a keyword. */
enum { FIRST_DIGIT = '%', DIGITS = 'z' - FIRST_DIGIT + 1, SEPARATOR = '~' };

static void append_number(bytes *text, uint32_t number) {
    do
        bytes_append_char(text, (char)(FIRST_DIGIT + number % DIGITS));
    while ((number /= DIGITS) > 0);
}

void vcd_append_code(bytes *text, uint32_t place, uint32_t port, enum vcd_signal signal) {
    append_number(text, place);
    bytes_append_char(text, SEPARATOR);
    append_number(text, port * VCD_SIGNAL_KINDS + signal);
}

static void end_change(wd_context *ctx, uint32_t port, enum vcd_signal signal) {
    vcd_append_code(&ctx->text, ctx->atomic->place, port, signal);
    bytes_append_char(&ctx->text, '\n');
}

static size_t begin_string(wd_context *ctx) {
    bytes_append_char(&ctx->text, 's');
    return ctx->text.count;
}

static bool needs_escape(unsigned char character) {
    return character <= ' ' || character > '~' || character == '\\';
}

/* A value is one word that is not empty, with octal escapes. Each takes three more bytes, so this works backwards. */
static void end_string(wd_context *ctx, size_t start, uint32_t port, enum vcd_signal signal) {
    bytes *text = &ctx->text;
    if (text->count == start)
        bytes_append_char(text, ' ');
    size_t from = text->count;
    for (size_t i = start; i < from; i++)
        bytes_extend(text, needs_escape((unsigned char)text->items[i]) ? 3 : 0);
    for (size_t to = text->count; to > from;) {
        const unsigned char character = (unsigned char)text->items[--from];
        for (int shift = 0; needs_escape(character) && shift < 9; shift += 3)
            text->items[--to] = (char)('0' + (character >> shift & 7));
        text->items[--to] = (char)(needs_escape(character) ? '\\' : character);
    }
    bytes_append_char(text, ' ');
    end_change(ctx, port, signal);
}

static void mark_message(wd_context *ctx, const struct ports *ports, uint32_t first_port, const wd_message *message) {
    bytes_append_char(&ctx->text, '1');
    end_change(ctx, first_port + message->port, VCD_EVENT);
    if (!ports->items[message->port].is_array)
        return;
    bytes_append_char(&ctx->text, 'b');
    for (int bit = 31 - __builtin_clz(message->index | 1); bit >= 0; bit--)
        bytes_append_char(&ctx->text, (char)('0' + (message->index >> bit & 1)));
    bytes_append_char(&ctx->text, ' ');
    end_change(ctx, first_port + message->port, VCD_INDEX);
}

void vcd_trace_output(wd_context *ctx, const wd_message *output) {
    const struct behaviour *behaviour = ctx->atomic->behaviour;
    const uint32_t first_port = behaviour->interface->inputs.count;
    ctx->text.count = 0;
    mark_message(ctx, &behaviour->interface->outputs, first_port, output);
    if (behaviour->type->print_output) {
        const size_t start = begin_string(ctx);
        context_print(ctx, output, &ctx->text);
        end_string(ctx, start, first_port + output->port, VCD_VALUE);
    }
    context_emit_text(ctx, EFFECT_TRACE);
}

void vcd_trace_transition(wd_context *ctx, const wd_message *inputs, size_t count) {
    const struct behaviour *behaviour = ctx->atomic->behaviour;
    ctx->text.count = 0;
    for (size_t i = 0; i < count; i++)
        mark_message(ctx, &behaviour->interface->inputs, 0, &inputs[i]);
    if (behaviour->type->print_state) {
        const size_t start = begin_string(ctx);
        context_print(ctx, NULL, &ctx->text);
        end_string(ctx, start, 0, VCD_STATE);
    }
    if (ctx->text.count > 0)
        context_emit_text(ctx, EFFECT_TRACE);
}
