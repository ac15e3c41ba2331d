#include "check/diagnosis.h"

#include "check/pointers.h"
#include "model/cursor.h"
#include "runtime/unset_bytes.h"

enum { WORD = sizeof(uint64_t) };

static void name_atomic(const struct model *model, const struct effect *effect, bytes *text) {
    model_print_moment(model, effect->place, effect->tick, text);
}

struct payload payload_of(const struct effect *effect) {
    const size_t header = sizeof(struct state_snapshot);
    if (effect->kind == EFFECT_STATE)
        return (struct payload){effect->data + header, effect->size - header, "its state"};
    if (effect->kind == EFFECT_MESSAGE)
        return (struct payload){effect->data, effect->size, "its message"};
    return (struct payload){0};
}

static bool have_same_shape(const struct effect *a, const struct effect *b) {
    return a && b && a->kind == b->kind && a->place == b->place && a->tick == b->tick && a->size == b->size;
}

bool are_identical(const struct effect *reference, const struct effect *kernel) {
    if (!reference || !kernel)
        return reference == kernel;
    return have_same_shape(reference, kernel) &&
           (kernel->size == 0 || memcmp(reference->data, kernel->data, kernel->size) == 0);
}

static bool starts_unset(struct payload payload, size_t offset) {
    return looks_unset(payload.data + offset, MIN(payload.size - offset, sizeof(int32_t)));
}

/* The offset of the first word that differs by more than padding can, or else the size. Padding fills the gap up to a
 * member's alignment, so it never starts a word. A state may also hold whole words that were copied from the stack and
 * never set, as in the rest of a union. */
static size_t first_difference(const struct effect *reference, const struct effect *kernel) {
    const struct payload expected = payload_of(reference);
    const struct payload actual = payload_of(kernel);
    for (size_t offset = 0; offset < actual.size; offset += WORD) {
        const size_t size = MIN(actual.size - offset, (size_t)WORD);
        const char *a = expected.data + offset;
        const char *b = actual.data + offset;
        if (memcmp(a, b, size) == 0 || (kernel->kind == EFFECT_STATE && starts_unset(actual, offset)))
            continue;
        if (a[0] != b[0] || (size == WORD && are_pointers(a, b)))
            return offset;
    }
    return actual.size;
}

bool are_alike(const struct effect *reference, const struct effect *kernel) {
    if (are_identical(reference, kernel))
        return true;
    if (!have_same_shape(reference, kernel))
        return false;
    const size_t size = payload_of(kernel).size;
    return memcmp(reference->data, kernel->data, kernel->size - size) == 0 &&
           first_difference(reference, kernel) == size;
}

void explain_padding(const struct model *model, const struct effect *reference, const struct effect *kernel,
                     bytes *text) {
    const struct payload expected = payload_of(reference);
    const struct payload actual = payload_of(kernel);
    size_t offset = 0;
    while (expected.data[offset] == actual.data[offset])
        offset++;
    name_atomic(model, kernel, text);
    bytes_printf(text, " had not set byte %zu of %s, which is harmless only if that is padding", offset, actual.name);
}

static void show_word(struct payload payload, size_t offset, bytes *text) {
    bytes_printf(text, " from byte %zu:", offset);
    for (size_t i = offset; i < MIN(offset + WORD, payload.size); i++)
        bytes_printf(text, " %02x", (unsigned char)payload.data[i]);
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
        if (offset < payload_of(effect).size) {
            bytes_append_text(text, ", state");
            show_word(payload_of(effect), offset, text);
        }
    } else if (effect->kind == EFFECT_MESSAGE) {
        bytes_printf(text, "a message of %zu bytes", effect->size);
        if (offset < effect->size)
            show_word(payload_of(effect), offset, text);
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

/* Whether the word's two values tell the cause. */
static bool explain_word(struct payload expected, struct payload actual, size_t offset, bytes *text) {
    if (offset + WORD <= actual.size && are_pointers(expected.data + offset, actual.data + offset)) {
        explain_pointer(actual.name, offset, text);
        return true;
    }
    if (offset < actual.size && starts_unset(actual, offset)) {
        bytes_printf(text, ": %s has bytes that were never set, from byte %zu on. Clear the struct first", actual.name,
                     offset);
        return true;
    }
    return false;
}

void explain_difference(const struct model *model, const struct effect *reference, const struct effect *kernel,
                        const bytes *row, bytes *text) {
    /* The reference coordinator makes checks of its own. */
    if (reference && reference->kind == EFFECT_ERROR && !(kernel && kernel->kind == EFFECT_ERROR)) {
        bytes_append(text, reference->data, reference->size);
        return;
    }
    const bool are_comparable = have_same_shape(reference, kernel);
    const size_t offset = are_comparable ? first_difference(reference, kernel) : 0;
    name_atomic(model, reference ? reference : kernel, text);
    if (are_comparable && explain_word(payload_of(reference), payload_of(kernel), offset, text))
        return;
    bytes_append_text(text, ": the kernel first differs from the reference coordinator");
    if (row->count > 0)
        bytes_printf(text, "\n  %-11s%.*s", "after", (int)row->count - 1, row->items);
    show_effect(model, "reference", reference, offset, text);
    show_effect(model, "kernel", kernel, offset, text);
    bytes_append_text(text, "\nThe model depends on something that is not rolled back: memory behind a pointer, "
                            "rand(), the clock, or bytes that it never set");
}
