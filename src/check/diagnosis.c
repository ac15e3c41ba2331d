#include "check/diagnosis.h"

#include "model/cursor.h"
#include "runtime/context.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

enum { WORD = sizeof(uintptr_t), SCRUBBED_BYTES = 2048 };

static void name_atomic(const struct model *model, const struct effect *effect, bytes *text) {
    model_print_moment(model, effect->place, effect->tick, text);
}

/* NULL unless the word of the state lies where Linux puts programs, heaps and stacks. */
static char *address_in(const struct effect *state, size_t offset) {
    char *word = NULL;
    if (sizeof(struct state_snapshot) + offset + WORD <= state->size)
        memcpy(&word, state->data + sizeof(struct state_snapshot) + offset, WORD);
    return (uintptr_t)word >> 46 != 0 && (uintptr_t)word >> 48 == 0 ? word : NULL;
}

static void explain_pointer(size_t offset, bytes *text) {
    bytes_printf(text,
                 ": its state holds a pointer, at byte %zu. What a pointer leads to is not rolled back or "
                 "checkpointed: keep an index or a container instead",
                 offset);
}

bool explain_static_pointer(const struct model *model, const struct effect *state, size_t *tries, bytes *text) {
    for (size_t offset = 0; *tries > 0 && offset < state->size; offset += WORD) {
        const char *address = address_in(state, offset);
        Dl_info object;
        *tries -= address != NULL;
        if (address && dladdr(address, &object)) {
            name_atomic(model, state, text);
            explain_pointer(offset, text);
            return true;
        }
    }
    return false;
}

/* Where two states of one size first differ; that size if only what the kernel keeps does. */
static size_t first_difference(const struct effect *a, const struct effect *b) {
    size_t offset = sizeof(struct state_snapshot);
    while (offset < a->size && a->data[offset] == b->data[offset])
        offset++;
    return offset - sizeof(struct state_snapshot);
}

static void show_effect(const struct model *model, const char *label, const struct effect *effect, size_t offset,
                        bytes *text) {
    bytes_printf(text, "\n  %-11s", label);
    if (!effect) {
        bytes_append_text(text, "the run has ended");
    } else if (effect->kind == EFFECT_TRACE || effect->kind == EFFECT_LOG || effect->kind == EFFECT_ERROR) {
        bytes_append(text, effect->data, effect->size - (effect->kind == EFFECT_TRACE));
    } else if (effect->kind == EFFECT_STATE) {
        struct state_snapshot snapshot;
        memcpy(&snapshot, effect->data, sizeof snapshot);
        bytes_append_text(text, snapshot.next == WD_NEVER ? "passive" : "next firing at ");
        if (snapshot.next != WD_NEVER)
            ticks_print(&model->scale, snapshot.next, text);
        for (size_t i = offset; i < offset + WORD && sizeof snapshot + i < effect->size; i++) {
            if (i == offset)
                bytes_printf(text, ", state from byte %zu:", offset);
            bytes_printf(text, " %02x", (unsigned char)effect->data[sizeof snapshot + i]);
        }
    } else {
        name_atomic(model, effect, text);
        bytes_append_text(text, effect->kind == EFFECT_RESULT ? " reports "
                                : effect->kind == EFFECT_FILE ? " writes "
                                                              : " ends a long zero-time chain");
        if (effect->kind == EFFECT_RESULT || effect->kind == EFFECT_FILE) {
            const size_t skipped = effect->kind == EFFECT_FILE ? sizeof(uint32_t) : 1;
            for (size_t i = skipped; i < MIN(effect->size, 200) && (unsigned char)effect->data[i] >= ' '; i++)
                bytes_append_char(text, effect->data[i]);
        }
    }
}

void explain_difference(const struct model *model, const struct effect *reference, const struct effect *kernel,
                        const bytes *row, bytes *text) {
    /* The reference coordinator makes checks of its own. */
    if (reference && reference->kind == EFFECT_ERROR && !(kernel && kernel->kind == EFFECT_ERROR)) {
        bytes_append(text, reference->data, reference->size);
        return;
    }
    const bool are_states = reference && kernel && reference->kind == EFFECT_STATE && kernel->kind == EFFECT_STATE &&
                            reference->size == kernel->size;
    const size_t offset = are_states ? first_difference(reference, kernel) / WORD * WORD : 0;
    name_atomic(model, reference ? reference : kernel, text);
    if (are_states && is_mapped(address_in(reference, offset)) && is_mapped(address_in(kernel, offset))) {
        explain_pointer(offset, text);
        return;
    }
    bytes_append_text(text, ": the kernel first differs from the reference coordinator");
    if (row->count > 0)
        bytes_printf(text, "\n  %-11s%.*s", "after", (int)row->count - 1, row->items);
    show_effect(model, "reference", reference, offset, text);
    show_effect(model, "kernel", kernel, offset, text);
    bytes_append_text(text, "\nThe model depends on something that is not rolled back: a global or static variable, "
                            "memory behind a pointer, rand(), the clock, or bytes that it never set");
}

/* Clears all of its own frame, where the next function that its caller calls will lie. */
__attribute__((no_sanitize("address", "undefined"), no_stack_protector)) static NEVER_INLINE void scrub_stack(void) {
    uintptr_t stack[SCRUBBED_BYTES / WORD];
    volatile uintptr_t *word = stack;
    __asm__("" : "+r"(word)); /* hides the array's bounds */
    for (; (uintptr_t)word < (uintptr_t)__builtin_frame_address(0); word++)
        *word = 0;
}

/* The empty statement at the end prevents a tail call, which would start higher on the stack. */
#define CALL_SCRUBBED(function, ctx, ...)                                                                              \
    const struct behaviour plain =                                                                                     \
        behaviour_of(&(struct atomic_kind){(ctx)->atomic->behaviour->type, (ctx)->atomic->behaviour->parameters});     \
    scrub_stack();                                                                                                     \
    plain.function(ctx, __VA_ARGS__);                                                                                  \
    __asm__ volatile("")

static void scrubbed_init(wd_context *ctx, void *state) {
    CALL_SCRUBBED(init, ctx, state);
}

static void scrubbed_output(wd_context *ctx, const void *state) {
    CALL_SCRUBBED(output, ctx, state);
}

static void scrubbed_internal(wd_context *ctx, void *state) {
    CALL_SCRUBBED(internal, ctx, state);
}

static void scrubbed_external(wd_context *ctx, void *state, const wd_message *input) {
    CALL_SCRUBBED(external, ctx, state, input);
}

void scrub_stack_before_functions(struct population *population) {
    for (size_t i = 0; i < population->model->kinds.count; i++) {
        struct behaviour *behaviour = &population->behaviours[i];
        behaviour->init = scrubbed_init;
        behaviour->output = scrubbed_output;
        behaviour->internal = scrubbed_internal;
        behaviour->external = scrubbed_external;
    }
}
