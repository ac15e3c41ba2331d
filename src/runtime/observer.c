#include "runtime/observer.h"

#include <assert.h>

enum { MOST_OBSERVERS = 8 };

/* The behaviour of the atomics that are of one kind and have the same observers. */
struct observed {
    struct behaviour behaviour; /* first, so that an atomic leads here */
    const struct behaviour *plain;
    struct observed *next_of_kind;
    unsigned chosen; /* a bit for each of the observation's observers */
    size_t count;
    struct observer *observers[]; /* those chosen, and then NULL */
};

struct observed_kind {
    struct behaviour plain;
    struct observed *variants;
};

struct observation {
    struct model model;
    struct observer *observers[MOST_OBSERVERS];
    size_t count;
    struct observed_kind *kinds;
    struct pool memory;
};

static const struct observed *observed_of(const wd_context *ctx) {
    return (const struct observed *)ctx->atomic->behaviour;
}

static void call_model(struct call *call) {
    const struct behaviour *plain = observed_of(call->ctx)->plain;
    void *state = call->ctx->atomic->state;
    if (call->function == PHASE_INIT)
        plain->init(call->ctx, state);
    else if (call->function == PHASE_OUTPUT)
        plain->output(call->ctx, state);
    else if (call->function == PHASE_INTERNAL)
        plain->internal(call->ctx, state);
    else if (call->is_confluent)
        plain->confluent(call->ctx, state, call->inputs, call->input_count);
    else if (call->function == PHASE_EXTERNAL && plain->external_bag)
        plain->external_bag(call->ctx, state, call->inputs, call->input_count);
    else if (call->function == PHASE_EXTERNAL)
        plain->external(call->ctx, state, call->inputs);
    else
        call->advance = plain->time_advance(call->ctx, state);
}

void call_proceed(struct call *call) {
    while (*call->rest) {
        struct observer *observer = *call->rest++;
        if (observer->around) {
            observer->around(observer, call);
            return;
        }
    }
    call_model(call);
}

void sending_proceed(struct sending *sending) {
    const struct observed *observed = observed_of(sending->ctx);
    while (sending->observers_left > 0) {
        struct observer *observer = observed->observers[--sending->observers_left];
        if (observer->on_send) {
            observer->on_send(observer, sending);
            return;
        }
    }
    sending->ctx->route(sending->ctx, sending->output, sending->delay);
}

static wd_time observe(wd_context *ctx, struct call call) {
    call.ctx = ctx;
    call.rest = observed_of(ctx)->observers;
    call_proceed(&call);
    return call.advance;
}

static void observed_init(wd_context *ctx, void *state) {
    observe(ctx, (struct call){.function = PHASE_INIT});
}

static void observed_internal(wd_context *ctx, void *state) {
    observe(ctx, (struct call){.function = PHASE_INTERNAL});
}

static void observed_external_bag(wd_context *ctx, void *state, const wd_message *bag, size_t count) {
    observe(ctx, (struct call){.function = PHASE_EXTERNAL, bag, count});
}

static void observed_external(wd_context *ctx, void *state, const wd_message *input) {
    observed_external_bag(ctx, state, input, 1);
}

static void observed_confluent(wd_context *ctx, void *state, const wd_message *bag, size_t count) {
    observe(ctx, (struct call){.function = PHASE_EXTERNAL, bag, count, .is_confluent = true});
}

static wd_time observed_time_advance(wd_context *ctx, const void *state) {
    return observe(ctx, (struct call){.function = PHASE_TIME_ADVANCE});
}

static void observed_route(wd_context *ctx, const wd_message *output, wd_time delay) {
    sending_proceed(&(struct sending){ctx, output, delay, observed_of(ctx)->count});
}

static void observed_output(wd_context *ctx, const void *state) {
    observe(ctx, (struct call){.function = PHASE_OUTPUT});
}

static struct observed *observed_new(struct observation *observation, struct observed_kind *kind, unsigned chosen) {
    const size_t size = sizeof(struct observed) + (observation->count + 1) * sizeof(struct observer *);
    struct observed *observed = pool_take(&observation->memory, size);
    *observed = (struct observed){.plain = &kind->plain, kind->variants, chosen};
    for (size_t i = 0; i < observation->count; i++)
        if (chosen >> i & 1)
            observed->observers[observed->count++] = observation->observers[i];
    observed->observers[observed->count] = NULL;
    kind->variants = observed;
    return observed;
}

/* For each population anew, since its plain behaviours may point into what lasts no longer, such as its sampler. */
static void wrap_plain_behaviour(struct observed *observed) {
    struct behaviour *behaviour = &observed->behaviour;
    *behaviour = *observed->plain;
    behaviour->direct_ports = 0;
    behaviour->observed_route = observed_route;
    bool is_surrounded = false;
    for (size_t i = 0; i < observed->count; i++)
        is_surrounded |= observed->observers[i]->around != NULL;
    if (!is_surrounded)
        return;
    behaviour->init = observed_init;
    behaviour->output = observed_output;
    behaviour->internal = observed_internal;
    behaviour->external = observed_external;
    behaviour->time_advance = observed_time_advance;
    behaviour->external_bag = behaviour->external_bag ? observed_external_bag : NULL;
    behaviour->confluent = behaviour->confluent ? observed_confluent : NULL;
}

static unsigned observers_choosing(const struct observation *observation, const struct atomic *atomic) {
    unsigned chosen = 0;
    for (size_t i = 0; i < observation->count; i++) {
        struct observer *observer = observation->observers[i];
        if (!observer->chooses || observer->chooses(observer, atomic))
            chosen |= 1U << i;
    }
    return chosen;
}

void observation_attach(struct observation *observation, struct population *population) {
    if (observation->count == 0)
        return;
    FOR_EACH_ATOMIC(atomic, population) {
        const unsigned chosen = observers_choosing(observation, atomic);
        if (chosen == 0)
            continue;
        struct observed_kind *kind = &observation->kinds[atomic->behaviour - population->behaviours];
        kind->plain = *atomic->behaviour;
        struct observed *observed = kind->variants;
        while (observed && observed->chosen != chosen)
            observed = observed->next_of_kind;
        if (!observed)
            observed = observed_new(observation, kind, chosen);
        wrap_plain_behaviour(observed);
        atomic->behaviour = &observed->behaviour;
        population->is_observed = true;
    }
}

/* Gives the observation's model copies of the kinds, with larger states. */
static void make_room_for_notes(struct observation *observation, size_t size) {
    struct model *model = &observation->model;
    const struct atomic_kind **kinds = pool_take(&observation->memory, model->kinds.count * sizeof(void *));
    for (size_t i = 0; i < model->kinds.count; i++) {
        struct atomic_kind *kind = pool_take(&observation->memory, sizeof *kind);
        wd_atomic *type = pool_take(&observation->memory, sizeof *type);
        *kind = *model->kinds.items[i];
        *type = *kind->type;
        type->state_size = ROUND_UP(type->state_size, ATOMIC_ALIGNMENT) + size;
        kind->type = type;
        kinds[i] = kind;
    }
    model->kinds.items = kinds;
}

struct observation *observation_new(const struct model *model, struct observer *const *observers) {
    struct observation *observation = allocate(sizeof *observation);
    *observation = (struct observation){.model = *model};
    size_t notes_size = 0;
    for (; observers && *observers; observers++) {
        assert(observation->count < MOST_OBSERVERS);
        observation->observers[observation->count++] = *observers;
        notes_size += ROUND_UP((*observers)->notes_size, ATOMIC_ALIGNMENT);
        (*observers)->notes_from_end = notes_size;
    }
    if (observation->count > 0)
        observation->kinds = allocate_zeroed(model->kinds.count, sizeof *observation->kinds);
    if (notes_size > 0 && model->kinds.count > 0)
        make_room_for_notes(observation, notes_size);
    return observation;
}

void observation_free(struct observation *observation) {
    if (!observation)
        return;
    free(observation->kinds);
    pool_free(&observation->memory);
    free(observation);
}

const struct model *observation_model(const struct observation *observation) {
    return &observation->model;
}
