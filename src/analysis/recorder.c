#include "analysis/recorder.h"

#include "kernel/kernel.h"

#include <time.h>

enum { PREEMPTION_CHECK_NANOSECONDS = 100000 };

/* Follows the model's own state. */
struct tally {
    struct activity activity;
    wd_map receivers; /* from a place to an exchange */
};

struct recorded_kind {
    wd_atomic type; /* first; a copy whose state has room for the tally */
    struct atomic_kind kind;
    struct behaviour plain;
    struct recorder *recorder;
};

struct recorder {
    struct sink sink; /* first */
    struct model model;
    struct recorded_kind *kinds;
    struct lp *lp;
    uint64_t transitions_left;
    bytes failure;

    /* Of the output function that is running, which may not change containers itself. */
    void (*route)(wd_context *ctx, const wd_message *output, wd_time delay);
    VECTOR(struct exchange) sent;

    uint64_t checked_at;
    int64_t time_off_cpu; /* until then, plus a constant */
};

static uint64_t nanoseconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static const struct recorded_kind *kind_of(const struct atomic *atomic) {
    return (const struct recorded_kind *)atomic->behaviour->type;
}

static struct tally *tally_of(struct atomic *atomic) {
    return (struct tally *)(atomic->state + atomic->behaviour->type->state_size) - 1;
}

/* The CPU clock is too slow to read for each transition, but on a busy machine the wall clock would charge a whole
 * time slice of another process to one atomic. */
static uint64_t time_since(struct recorder *recorder, uint64_t start) {
    const uint64_t now = nanoseconds(CLOCK_MONOTONIC);
    if (now - recorder->checked_at < PREEMPTION_CHECK_NANOSECONDS)
        return now - start;
    const int64_t before = recorder->time_off_cpu;
    const uint64_t used = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    recorder->checked_at = nanoseconds(CLOCK_MONOTONIC);
    recorder->time_off_cpu = (int64_t)(recorder->checked_at - used);
    return (uint64_t)MAX((int64_t)(now - start) - MAX(recorder->time_off_cpu - before, 0), 0);
}

static void charge(wd_context *ctx, uint64_t start, uint64_t transitions) {
    struct recorder *recorder = kind_of(ctx->atomic)->recorder;
    struct activity *activity = &tally_of(ctx->atomic)->activity;
    activity->nanoseconds += time_since(recorder, start);
    activity->transitions += transitions;
    recorder->transitions_left -= MIN(transitions, recorder->transitions_left);
    recorder->sink.broken = recorder->transitions_left == 0;
}

static void recorded_route(wd_context *ctx, const wd_message *output, wd_time delay) {
    struct recorder *recorder = kind_of(ctx->atomic)->recorder;
    const uint32_t sender = ctx->atomic->place;
    recorder->route(ctx, output, delay);
    const struct route_span span = routes_find(&recorder->lp->routes, ctx->atomic, output);
    for (const struct route *route = span.first; route < span.end; route++)
        VECTOR_PUSH(recorder->sent) = (struct exchange){sender, sender + route->place, 1, delay + route->delay};
}

static void recorded_output(wd_context *ctx, const void *state) {
    const struct recorded_kind *kind = kind_of(ctx->atomic);
    kind->recorder->sent.count = 0;
    kind->recorder->route = ctx->route;
    ctx->route = recorded_route; /* after a failure, the kernel sets its own again */
    const uint64_t start = nanoseconds(CLOCK_MONOTONIC);
    kind->plain.output(ctx, state);
    charge(ctx, start, 0);
    ctx->route = kind->recorder->route;
}

static void recorded_internal(wd_context *ctx, void *state) {
    const struct recorded_kind *kind = kind_of(ctx->atomic);
    for (size_t i = 0; i < kind->recorder->sent.count; i++) {
        const struct exchange *sent = &kind->recorder->sent.items[i];
        struct exchange *all = wd_map_edit(ctx, &tally_of(ctx->atomic)->receivers, sent->to, sizeof *all);
        const wd_time least_delay = all->messages > 0 ? MIN(all->least_delay, sent->least_delay) : sent->least_delay;
        *all = (struct exchange){sent->from, sent->to, all->messages + 1, least_delay};
    }
    const uint64_t start = nanoseconds(CLOCK_MONOTONIC);
    kind->plain.internal(ctx, state);
    charge(ctx, start, 1);
}

static void recorded_external(wd_context *ctx, void *state, const wd_message *input) {
    const uint64_t start = nanoseconds(CLOCK_MONOTONIC);
    kind_of(ctx->atomic)->plain.external(ctx, state, input);
    charge(ctx, start, 1);
}

static wd_time recorded_time_advance(wd_context *ctx, const void *state) {
    const uint64_t start = nanoseconds(CLOCK_MONOTONIC);
    const wd_time advance = kind_of(ctx->atomic)->plain.time_advance(ctx, state);
    if (tally_of(ctx->atomic)->activity.transitions > 0)
        charge(ctx, start, 0);
    return advance;
}

static void note_failure(struct sink *sink, const struct effect *effect) {
    bytes *failure = &((struct recorder *)sink)->failure;
    if (failure->count == 0 && effect->kind == EFFECT_ERROR)
        bytes_append(failure, effect->data, effect->size);
    else if (failure->count == 0 && effect->kind == EFFECT_CHAIN_LIMIT)
        bytes_append_text(failure, "a zero-time chain is longer than --max-chain; run the model to see the loop");
}

struct recorder *recorder_new(const struct model *model, wd_time until, uint64_t most_transitions) {
    struct recorder *recorder = allocate(sizeof *recorder);
    *recorder = (struct recorder){.sink.commit = note_failure,
                                  .model = *model,
                                  .kinds = allocate(model->kinds.count * sizeof *recorder->kinds),
                                  .transitions_left = most_transitions};
    recorder->model.until = until;
    recorder->model.kinds.items = allocate(model->kinds.count * sizeof *model->kinds.items);
    for (size_t i = 0; i < model->kinds.count; i++) {
        struct recorded_kind *kind = &recorder->kinds[i];
        *kind = (struct recorded_kind){*model->kinds.items[i]->type, *model->kinds.items[i], .recorder = recorder};
        kind->type.state_size = ROUND_UP(kind->type.state_size, ATOMIC_ALIGNMENT) + sizeof(struct tally);
        kind->kind.type = &kind->type;
        recorder->model.kinds.items[i] = &kind->kind;
    }
    return recorder;
}

void recorder_free(struct recorder *recorder) {
    free(recorder->model.kinds.items);
    free(recorder->kinds);
    free(recorder->sent.items);
    bytes_free(&recorder->failure);
    free(recorder);
}

void recorder_prepare(struct recorder *recorder, struct lp_options *options) {
    options->model = &recorder->model;
    options->sink = &recorder->sink;
}

void recorder_attach(struct recorder *recorder, struct lp *lp) {
    recorder->lp = lp;
    for (size_t i = 0; i < recorder->model.kinds.count; i++) {
        struct behaviour *behaviour = &lp_population(lp)->behaviours[i];
        recorder->kinds[i].plain = *behaviour;
        behaviour->output = recorded_output;
        behaviour->internal = recorded_internal;
        behaviour->external = recorded_external;
        behaviour->time_advance = recorded_time_advance;
    }
}

/* On its way to the first rank. Its exchanges follow. */
struct atomic_record {
    uint32_t place, exchanges;
    struct activity activity;
};

static bytes pack_records(struct lp *lp) {
    wd_context *ctx = lp_context(lp);
    bytes records = {0};
    FOR_EACH_ATOMIC(atomic, lp_population(lp)) {
        const struct tally *tally = tally_of(atomic);
        const struct atomic_record record = {atomic->place, tally->receivers.count, tally->activity};
        bytes_append(&records, &record, sizeof record);
        ctx->atomic = atomic;
        for (uint32_t i = 0; i < record.exchanges; i++)
            bytes_append(&records, wd_map_find(ctx, &tally->receivers, wd_map_key_at(ctx, &tally->receivers, i)),
                         sizeof(struct exchange));
    }
    return records;
}

static void unpack_records(const bytes *records, struct profile *profile) {
    for (size_t offset = 0; offset < records->count;) {
        const struct atomic_record *record = (const struct atomic_record *)(records->items + offset);
        profile->activities[record->place] = record->activity;
        for (uint32_t i = 0; i < record->exchanges; i++)
            VECTOR_PUSH(profile->exchanges) = ((const struct exchange *)(record + 1))[i];
        offset += sizeof *record + record->exchanges * sizeof(struct exchange);
    }
}

static int compare_exchanges(const void *left, const void *right) {
    const struct exchange *a = left;
    const struct exchange *b = right;
    return a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(a->to, b->to);
}

struct profile recorder_collect(struct recorder *recorder, const struct world *world) {
    bytes records = pack_records(recorder->lp);
    bytes *gathered = world_gather(world, &records);
    bytes_free(&records);
    if (!gathered)
        return (struct profile){0};
    struct profile profile = profile_new(&recorder->model);
    for (uint32_t rank = 0; rank < world->ranks; rank++)
        unpack_records(&gathered[rank], &profile);
    world_free_gathered(world, gathered);
    sort_items(profile.exchanges.items, profile.exchanges.count, sizeof(struct exchange), compare_exchanges);
    return profile;
}

const bytes *recorder_failure(const struct recorder *recorder) {
    return &recorder->failure;
}
