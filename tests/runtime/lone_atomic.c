#include "runtime/lone_atomic.h"

static wd_coupled *build(wd_builder *builder, const void *parameters) {
    static const wd_atomic type = {0};
    wd_coupled *root = wd_coupled_new(builder, "Root", NULL, NULL);
    wd_add_atomic(root, "lone", &type, NULL);
    return root;
}

static void keep_error(wd_context *ctx, enum effect_kind kind, const void *data, size_t size) {
    bytes *error = &((struct lone_atomic *)ctx)->error;
    error->count = 0;
    bytes_append(error, data, size);
}

struct lone_atomic *lone_atomic_new(void) {
    static const wd_model definition = {.name = "lone", .build = build};
    struct lone_atomic *lone = allocate_zeroed(1, sizeof *lone);
    lone->model = model_build(&(struct model_request){.definition = &definition, .seed = 1}, &lone->error);
    lone->atomic = allocate_zeroed(1, sizeof *lone->atomic);
    undo_log_init(&lone->log);
    context_init(&lone->context, lone->model, (struct wanted_effects){0});
    lone->context.atomic = lone->atomic;
    lone->context.phase = PHASE_INTERNAL;
    lone->context.undo = &lone->log;
    lone->context.emit = keep_error;
    return lone;
}

void lone_atomic_free(struct lone_atomic *lone) {
    context_free(&lone->context);
    model_free(lone->model);
    bytes_free(&lone->error);
    free(lone->log.items);
    free(lone->atomic);
    free(lone);
}

void lone_atomic_undo(struct lone_atomic *lone, uint64_t position) {
    while (lone->log.end > position)
        lone->log.end -= blocks_undo(&lone->context.store, lone->atomic->blocks, &lone->log, lone->log.end);
}
