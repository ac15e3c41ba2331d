#include "kernel/coast.h"

#include "kernel/kernel.h"
#include "runtime/transition.h"

enum { LONGEST_PACKED_BAG = 1 << 20 };

static void route_nowhere(wd_context *ctx, const wd_message *output, wd_time delay) {
}

static void stop_nothing(wd_context *ctx) {
}

/* The transition did not fail the first time, so it depends on more than its state and input. */
static void emit_only_failure(wd_context *ctx, enum effect_kind kind, const void *data, size_t size) {
    if (kind != EFFECT_ERROR)
        return;
    bytes reason = {0};
    bytes_append(&reason, data, size);
    bytes_append_text(&reason, "; this happened only when the transition was repeated after a rollback, so it depends "
                               "on something outside its state, such as a global: run the check command");
    course_abort(&lp_of(ctx)->course, &reason);
    execution_interrupt(&lp_of(ctx)->execution);
    bytes_free(&reason);
}

static size_t packed_size(const struct message *message) {
    return sizeof *message + ROUND_UP((size_t)message->size, ATOMIC_ALIGNMENT);
}

bool coast_pack_bag(const struct bags *bags, uint32_t place, bytes *packed) {
    packed->count = 0;
    FOR_EACH_LINK(link, bags, place) {
        struct message message;
        bags_fill_in(bags, link, 0, &message);
        if (packed->count + packed_size(&message) > LONGEST_PACKED_BAG)
            return false;
        struct message *copy = bytes_extend(packed, packed_size(&message));
        *copy = message;
        copy_bytes(copy + 1, body_data(letter_body(bags_letter(bags, link)), message.size), message.size);
    }
    return true;
}

/* `room` holds a wd_message for each header that the packed bag could have. */
static void repeat_with_bag(wd_context *ctx, struct atomic *atomic, const wd_message *packed, wd_message *room) {
    struct bag bag = {room + packed->size / sizeof(struct message), .chosen = SIZE_MAX};
    for (size_t offset = 0; offset < packed->size;) {
        const struct message *message = (const struct message *)((const char *)packed->data + offset);
        bag_prepend(&bag, message, message + 1);
        offset += packed_size(message);
    }
    transition_parallel(ctx, atomic, transition_kind_of(ctx, atomic, bag.count), &bag);
}

static NEVER_INLINE void repeat(wd_context *ctx, struct atomic *atomic, const wd_message *input, uint32_t sender,
                                wd_message *room) {
    if (setjmp(ctx->escape))
        return;
    if (atomic->is_parallel && input) {
        repeat_with_bag(ctx, atomic, input, room);
    } else if (atomic->is_parallel) {
        transition_parallel_output(ctx, atomic);
    } else if (input) {
        transition_external(ctx, atomic, input, sender);
    } else {
        transition_output(ctx, atomic);
        transition_internal(ctx, atomic);
    }
}

void coast_forward(wd_context *ctx, struct atomic *atomic, wd_time now, const wd_message *input, uint32_t sender) {
    void (*const route)(wd_context *, const wd_message *, wd_time) = ctx->route;
    void (*const emit)(wd_context *, enum effect_kind, const void *, size_t) = ctx->emit;
    void (*const stop)(wd_context *) = ctx->stop;
    struct undo_log *const undo = ctx->undo;
    const bool was_speculative = ctx->is_speculative;
    const wd_time present = ctx->now;
    jmp_buf escape;
    memcpy(escape, ctx->escape, sizeof escape);

    ctx->route = route_nowhere;
    ctx->emit = emit_only_failure;
    ctx->stop = stop_nothing;
    ctx->undo = NULL;
    ctx->is_speculative = false;
    ctx->now = now;
    wd_message *room =
        atomic->is_parallel && input ? allocate(input->size / sizeof(struct message) * sizeof *room) : NULL;
    ctx->is_repeating = true;
    repeat(ctx, atomic, input, sender, room);
    ctx->is_repeating = false;
    free(room);
    lp_note(lp_of(ctx), MECHANISM_COASTING);

    memcpy(ctx->escape, escape, sizeof escape);
    ctx->route = route;
    ctx->emit = emit;
    ctx->stop = stop;
    ctx->undo = undo;
    ctx->is_speculative = was_speculative;
    ctx->now = present;
    ctx->phase = PHASE_NONE;
}
