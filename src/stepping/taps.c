#include "stepping/taps.h"

#include "kernel/kernel.h"

struct exit_path {
    struct coupling_path path; /* first, for sorting */
    uint32_t from_port;
};

struct tap {
    struct behaviour behaviour; /* first */
    void (*own_output)(wd_context *ctx, const void *state);
    void (*kernel_route)(wd_context *ctx, const wd_message *output, wd_time delay);
    size_t count;
    struct exit_path exits[];
};

static struct tap *tap_of(const wd_context *ctx) {
    return (struct tap *)ctx->atomic->behaviour;
}

static void route_tapped(wd_context *ctx, const wd_message *output, wd_time delay) {
    const struct tap *tap = tap_of(ctx);
    bool has_left = false;
    for (size_t i = 0; i < tap->count; i++) {
        const struct coupling_path *path = &tap->exits[i].path;
        if (tap->exits[i].from_port != output->port || output->index < path->first_slot ||
            output->index >= path->end_slot)
            continue;
        const struct root_output header = {context_arrival(ctx, delay, path->delay), path->port,
                                           path->slot + (output->index - path->first_slot) * path->slot_step};
        ctx->text.count = 0;
        bytes_append(&ctx->text, &header, sizeof header);
        bytes_append(&ctx->text, output->data, output->size);
        ctx->emit(ctx, EFFECT_ROOT_OUTPUT, ctx->text.items, ctx->text.count);
        has_left = true;
    }
    /* The kernel takes long to learn that an index leads only to the host. */
    const struct route_span inside = routes_find(&lp_of(ctx)->routes, ctx->atomic, output);
    if (!has_left || inside.first != inside.end)
        tap->kernel_route(ctx, output, delay);
}

/* If the output function fails, the kernel sets its routing again before the next event. */
static void output_tapped(wd_context *ctx, const void *state) {
    struct tap *tap = tap_of(ctx);
    tap->kernel_route = ctx->route;
    ctx->route = route_tapped;
    tap->own_output(ctx, state);
    ctx->route = tap->kernel_route;
}

void taps_attach(struct lp *lp, struct pool *memory) {
    if (lp->options.model->root->interface.outputs.count == 0)
        return;
    struct flattener flattener = flattener_new(lp->options.model);
    VECTOR(struct exit_path) exits = {0};
    FOR_EACH_ATOMIC(atomic, &lp->population) {
        cursor_seek(&flattener.cursor, atomic->place);
        exits.count = 0;
        for (uint32_t port = 0; port < atomic->behaviour->interface->outputs.count; port++) {
            flatten_port(&flattener, port); /* the routes have shown that it succeeds */
            for (size_t i = 0; i < flattener.exits.count; i++)
                VECTOR_PUSH(exits) = (struct exit_path){flattener.exits.items[i], port};
        }
        if (exits.count == 0)
            continue;
        sort_items(exits.items, exits.count, sizeof *exits.items, coupling_paths_compare);
        struct tap *tap = pool_take(memory, sizeof *tap + exits.count * sizeof *exits.items);
        *tap = (struct tap){*atomic->behaviour, atomic->behaviour->output, NULL, exits.count};
        memcpy(tap->exits, exits.items, exits.count * sizeof *exits.items);
        tap->behaviour.output = output_tapped;
        atomic->behaviour = &tap->behaviour;
    }
    free(exits.items);
    flattener_free(&flattener);
}
