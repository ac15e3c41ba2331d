#include "checkpoint/workbench.h"

#include "base/hash.h"

static struct workbench *workbench_of(wd_context *ctx) {
    return (struct workbench *)ctx;
}

uint64_t hash_effect(uint64_t hash, const struct model *model, const struct effect *effect) {
    uint32_t file = 0;
    if (effect->kind == EFFECT_FILE)
        memcpy(&file, effect->data, sizeof file);
    if (effect->kind == EFFECT_FILE && !model->files.items[file].table)
        return hash_mix(hash, effect->size);
    if (effect->kind == EFFECT_FILE)
        return hash_mix(hash, hash_bytes(effect->data + sizeof file, effect->size - sizeof file));
    /* Results are folded by name, so their order says nothing. */
    if (effect->kind == EFFECT_RESULT)
        return hash + hash_bytes(effect->data, effect->size);
    return hash;
}

static void keep_effect(wd_context *ctx, enum effect_kind kind, const void *data, size_t size) {
    struct workbench *bench = workbench_of(ctx);
    if (kind == EFFECT_ERROR)
        bytes_append(&bench->failure, data, size);
    bench->effects =
        hash_effect(bench->effects, ctx->model, &(struct effect){.kind = kind, .data = data, .size = size});
}

static void keep_output(wd_context *ctx, const wd_message *output, wd_time delay) {
    const struct message_record header = {
        .tick = delay, .port = output->port, .slot = output->index, .size = (uint32_t)output->size};
    message_record_append(header, output->data, &workbench_of(ctx)->outputs);
}

static void ignore_stop(wd_context *ctx) {
}

static void explain_memory(wd_context *ctx, size_t wanted, bytes *text) {
    bytes_append_text(text, "its containers outgrow the memory budget");
}

void workbench_init(struct workbench *bench, const struct model *model, struct crash_guard *guard) {
    *bench = (struct workbench){.guard = guard};
    context_init(&bench->context, model, (struct wanted_effects){.files = true});
    bench->context.store.zeroes_blocks = true;
    bench->context.route = keep_output;
    bench->context.emit = keep_effect;
    bench->context.stop = ignore_stop;
    bench->context.explain_memory = explain_memory;
}

void workbench_free(struct workbench *bench) {
    workbench_clear(bench);
    context_free(&bench->context);
    bytes_free(&bench->outputs);
    bytes_free(&bench->failure);
    free(bench->copies.items);
}

struct atomic *workbench_copy(struct workbench *bench, const struct atomic *original,
                              const struct behaviour *behaviour) {
    struct atomic *copy = allocate_zeroed(1, behaviour_atomic_size(behaviour));
    copy->behaviour = behaviour;
    copy->stream = original->stream;
    copy->place = original->place;
    copy->index = original->index;
    copy->progress.next = WD_NEVER;
    VECTOR_PUSH(bench->copies) = copy;
    return copy;
}

void workbench_clear(struct workbench *bench) {
    enum { MOST_BYTES_LEFT_BEHIND = 1 << 20 };
    while (bench->copies.count > 0)
        free(bench->copies.items[--bench->copies.count]);
    bench->context.atomic = NULL;
    bench->outputs.count = 0;
    struct block_store *store = &bench->context.store;
    block_store_end_transition(store);
    if (store->pool.used > MOST_BYTES_LEFT_BEHIND) {
        block_store_free(store);
        *store = (struct block_store){.budget = store->budget, .zeroes_blocks = true};
    }
}

static void end_attempt(struct workbench *bench) {
    bench->context.phase = PHASE_NONE;
    crash_guard_watch(bench->guard, NULL);
}

bool workbench_attempt(struct workbench *bench, void (*action)(struct workbench *bench, void *argument),
                       void *argument) {
    bench->failure.count = 0;
    crash_guard_watch(bench->guard, &bench->context);
    if (setjmp(bench->context.escape)) {
        end_attempt(bench);
        return false;
    }
    action(bench, argument);
    end_attempt(bench);
    return true;
}

/* A context sums up the counts of all its reports, but here each report must stand alone. */
static void forget_counts(wd_context *ctx) {
    while (ctx->counts.count > 0)
        free(ctx->counts.items[--ctx->counts.count].name);
    table_free(&ctx->count_names);
    ctx->count_names = (struct table){0};
}

bool workbench_report(struct workbench *bench, struct atomic *atomic, wd_time now) {
    wd_context *ctx = &bench->context;
    const uint64_t effects = bench->effects;
    bench->failure.count = 0;
    crash_guard_watch(bench->guard, ctx);
    const bool reported = context_report(ctx, atomic, now);
    context_report_counts(ctx);
    forget_counts(ctx);
    end_attempt(bench);
    /* How far a failing report gets may depend on the compiler. */
    if (!reported)
        bench->effects = effects;
    return reported;
}
