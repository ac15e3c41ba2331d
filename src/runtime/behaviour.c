/* Completes an atomic type: defaults for what it leaves out, and the extra firing behind wd_reply. */
#include "runtime/transition.h"

static void do_nothing(wd_context *ctx, void *state) {
}

static void emit_nothing(wd_context *ctx, const void *state) {
}

static wd_time stay_passive(wd_context *ctx, const void *state) {
    return WD_NEVER;
}

static void ignore_input(wd_context *ctx, void *state, const wd_message *input) {
    wd_keep_timer(ctx);
}

struct reply_header {
    wd_time delay;
    uint32_t index, size;
    uint32_t port;
    uint32_t is_set;
};

enum { WORD = sizeof(uint64_t), HEADER_WORDS = sizeof(struct reply_header) / WORD, SHORT_REPLY_WORDS = 3 };

/* Follows the model's own state. Mostly there is one short reply, which needs no container. */
struct replies {
    wd_time own_firing;
    wd_array words; /* the others: headers, each followed by its data */
    struct short_reply {
        struct reply_header header;
        uint64_t data[SHORT_REPLY_WORDS];
    } first;
};

static bool any_reply(const struct replies *replies) {
    return replies->first.header.is_set || replies->words.count > 0;
}

static const wd_atomic *type_of(const wd_context *ctx) {
    return ctx->atomic->behaviour->type;
}

static struct replies *replies_of(const wd_context *ctx) {
    return (struct replies *)(ctx->atomic->state + ROUND_UP(type_of(ctx)->state_size, ATOMIC_ALIGNMENT));
}

void *wd_reply_buffer(wd_context *ctx, uint32_t port, uint32_t index, wd_time delay, size_t size) {
    context_require_transition(ctx, "wd_reply");
    if (!type_of(ctx)->replies)
        wd_fail(ctx, "wd_reply needs .replies = true in the atomic's type");
    context_check_output(ctx, port, delay, size);
    struct replies *replies = replies_of(ctx);
    const struct reply_header header = {delay, index, (uint32_t)size, port, true};
    if (size <= sizeof replies->first.data && !any_reply(replies)) {
        replies->first.header = header;
        return replies->first.data;
    }
    struct reply_header *added =
        wd_array_extend(ctx, &replies->words, HEADER_WORDS + ROUND_UP(size, WORD) / WORD, WORD);
    *added = header;
    return added + 1;
}

void wd_reply(wd_context *ctx, uint32_t port, uint32_t index, wd_time delay, const void *data, size_t size) {
    copy_bytes(wd_reply_buffer(ctx, port, index, delay, size), data, size);
}

static NEVER_INLINE void schedule_own_firing(wd_context *ctx) {
    const wd_atomic *type = type_of(ctx);
    replies_of(ctx)->own_firing = transition_next_firing(ctx, type->time_advance ? type->time_advance : stay_passive);
}

static void replying_init(wd_context *ctx, void *state) {
    (type_of(ctx)->init ? type_of(ctx)->init : do_nothing)(ctx, state);
    context_note_field(ctx, FIELD_DEADLINE, &replies_of(ctx)->own_firing, 0);
    schedule_own_firing(ctx);
}

static wd_time replying_time_advance(wd_context *ctx, const void *state) {
    const struct replies *replies = replies_of(ctx);
    return any_reply(replies) ? 0 : replies->own_firing == WD_NEVER ? WD_NEVER : replies->own_firing - ctx->now;
}

static void replying_output(wd_context *ctx, const void *state) {
    const struct replies *replies = replies_of(ctx);
    const struct reply_header *first = &replies->first.header;
    const wd_array *words = &replies->words;
    if (first->is_set)
        wd_send_to(ctx, first->port, first->index, first->delay, replies->first.data, first->size);
    else if (words->count == 0)
        (type_of(ctx)->output ? type_of(ctx)->output : emit_nothing)(ctx, state);
    const uint64_t *const first_word = words->count > 0 ? wd_array_span(ctx, words, 0, words->count) : NULL;
    for (size_t word = 0; word < words->count;) {
        const struct reply_header *header = (const struct reply_header *)&first_word[word];
        wd_send_to(ctx, header->port, header->index, header->delay, header + 1, header->size);
        word += HEADER_WORDS + ROUND_UP(header->size, WORD) / WORD;
    }
}

static void replying_internal(wd_context *ctx, void *state) {
    struct replies *replies = replies_of(ctx);
    if (any_reply(replies)) {
        replies->first = (struct short_reply){0};
        if (replies->words.count > 0)
            wd_array_truncate(ctx, &replies->words, 0);
        return;
    }
    (type_of(ctx)->internal ? type_of(ctx)->internal : do_nothing)(ctx, state);
    schedule_own_firing(ctx);
}

static void end_replying_external(wd_context *ctx) {
    /* Finding the firing takes several loads, and it matters only if a timer was set. */
    if (!ctx->keep_timer || (ctx->has_set_timer && !context_keeps_firing(ctx, replies_of(ctx)->own_firing)))
        schedule_own_firing(ctx);
    ctx->keep_timer = false;
}

static void replying_external(wd_context *ctx, void *state, const wd_message *input) {
    (type_of(ctx)->external ? type_of(ctx)->external : ignore_input)(ctx, state, input);
    end_replying_external(ctx);
}

static void replying_external_bag(wd_context *ctx, void *state, const wd_message *bag, size_t count) {
    type_of(ctx)->external_bag(ctx, state, bag, count);
    end_replying_external(ctx);
}

/* A firing that only emits replies is none of the model's own, so to the model the bag comes alone. */
static void replying_confluent(wd_context *ctx, void *state, const wd_message *bag, size_t count) {
    if (!any_reply(replies_of(ctx))) {
        type_of(ctx)->confluent(ctx, state, bag, count);
        schedule_own_firing(ctx);
        return;
    }
    replying_internal(ctx, state);
    if (type_of(ctx)->external_bag)
        replying_external_bag(ctx, state, bag, count);
    for (size_t i = 0; i < count && !type_of(ctx)->external_bag; i++) {
        ctx->phase = PHASE_EXTERNAL;
        replying_external(ctx, state, &bag[i]);
        ctx->has_set_timer = false;
        ctx->atomic->progress.last = ctx->now;
    }
}

wd_time wd_time_left(wd_context *ctx) {
    if (ctx->phase != PHASE_EXTERNAL)
        wd_fail(ctx, "wd_time_left is for an external or confluent transition");
    if (ctx->probe)
        ctx->probe->note_time_left(ctx);
    const wd_time firing = type_of(ctx)->replies ? replies_of(ctx)->own_firing : ctx->atomic->progress.next;
    if (firing == TICK_TOO_FAR)
        return WD_SPAN_TOO_LONG;
    return firing == WD_NEVER ? WD_NEVER : firing - ctx->now;
}

struct behaviour behaviour_of(const struct atomic_kind *kind) {
    const wd_atomic *type = kind->type;
    struct behaviour behaviour = {
        .time_advance = type->time_advance ? type->time_advance : stay_passive,
        .output = type->output ? type->output : emit_nothing,
        .internal = type->internal ? type->internal : do_nothing,
        .external = type->external ? type->external : ignore_input,
        .init = type->init ? type->init : do_nothing,
        .parameters = kind->parameters,
        .saved_size = sizeof(struct progress) + ROUND_UP(type->state_size, ATOMIC_ALIGNMENT),
        .direct_ports = kind->interface->outputs.count,
        .interface = kind->interface,
        .type = type,
        .external_bag = type->external_bag,
        .confluent = type->confluent,
        .lockstep = type->replies ? NULL : type->lockstep,
        .kind = kind->number,
    };
    if (type->replies) {
        behaviour.time_advance = replying_time_advance;
        behaviour.output = replying_output;
        behaviour.internal = replying_internal;
        behaviour.external = replying_external;
        behaviour.init = replying_init;
        behaviour.external_bag = type->external_bag ? replying_external_bag : NULL;
        behaviour.confluent = type->confluent ? replying_confluent : NULL;
        behaviour.saved_size += ROUND_UP(sizeof(struct replies), ATOMIC_ALIGNMENT);
    }
    return behaviour;
}
