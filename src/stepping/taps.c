#include "stepping/taps.h"

#include "kernel/lp.h"
#include "model/flatten.h"

/* A path from one of an atomic's output ports to an output of the root. */
struct exit_path {
    struct coupling_path path; /* first, for sorting */
    uint32_t from_place, from_port;
};

struct taps {
    struct observer observer; /* first */
    const struct model *model;
    struct flattener flattener;
    VECTOR(struct exit_path) exits; /* each atomic's lie together, in order of delivery */
    struct table first_exits;       /* from a place to the position of its first exit, counted from 1 */
    uint64_t leaving_ports;         /* bit p % 64 is set if some atomic has an exit from its port p */
    wd_time least_delay;
};

static uint64_t first_exit_of(const struct taps *taps, uint32_t place) {
    return table_get(&taps->first_exits, (struct table_key){.low = place});
}

static void emit_exit(const struct sending *sending, const struct coupling_path *path) {
    wd_context *ctx = sending->ctx;
    const wd_message *output = sending->output;
    const struct root_output header = {context_arrival(ctx, sending->delay, path->delay), path->port,
                                       path->slot + (output->index - path->first_slot) * path->slot_step};
    ctx->text.count = 0;
    bytes_append(&ctx->text, &header, sizeof header);
    bytes_append(&ctx->text, output->data, output->size);
    ctx->emit(ctx, EFFECT_ROOT_OUTPUT, ctx->text.items, ctx->text.count);
}

static void tap_output(struct observer *observer, struct sending *sending) {
    const struct taps *taps = (const struct taps *)observer;
    const wd_message *output = sending->output;
    if (!(taps->leaving_ports >> output->port % 64 & 1)) {
        sending_proceed(sending);
        return;
    }
    const uint32_t place = sending->ctx->atomic->place;
    bool has_left = false;
    for (size_t i = first_exit_of(taps, place) - 1; i < taps->exits.count && taps->exits.items[i].from_place == place;
         i++) {
        const struct exit_path *way = &taps->exits.items[i];
        if (way->from_port == output->port && output->index >= way->path.first_slot &&
            output->index < way->path.end_slot) {
            emit_exit(sending, &way->path);
            has_left = true;
        }
    }
    /* The kernel takes long to learn that an index leads only to the host. */
    if (!has_left || lp_visit_receivers(sending->ctx, output, NULL, NULL) > 0)
        sending_proceed(sending);
}

static bool find_exits(struct observer *observer, const struct atomic *atomic) {
    struct taps *taps = (struct taps *)observer;
    struct flattener *flattener = &taps->flattener;
    /* An atomic may come back to this rank when the logical process is replaced. */
    if (first_exit_of(taps, atomic->place))
        return true;
    const size_t first = taps->exits.count;
    cursor_seek(&flattener->cursor, atomic->place);
    for (uint32_t port = 0; port < atomic->behaviour->interface->outputs.count; port++) {
        flatten_port(flattener, port); /* the routes have shown that it succeeds */
        for (size_t i = 0; i < flattener->exits.count; i++) {
            VECTOR_PUSH(taps->exits) = (struct exit_path){flattener->exits.items[i], atomic->place, port};
            taps->leaving_ports |= UINT64_C(1) << port % 64;
            taps->least_delay = MIN(taps->least_delay, flattener->exits.items[i].delay);
        }
    }
    if (taps->exits.count == first)
        return false;
    sort_items(taps->exits.items + first, taps->exits.count - first, sizeof(struct exit_path), coupling_paths_compare);
    table_put(&taps->first_exits, (struct table_key){.low = atomic->place}, first + 1);
    return true;
}

struct taps *taps_new(const struct model *model) {
    struct taps *taps = allocate(sizeof *taps);
    *taps = (struct taps){
        {.on_send = tap_output, .chooses = find_exits}, model, flattener_new(model), .least_delay = WD_NEVER};
    return taps;
}

void taps_free(struct taps *taps) {
    if (!taps)
        return;
    flattener_free(&taps->flattener);
    free(taps->exits.items);
    table_free(&taps->first_exits);
    free(taps);
}

wd_time taps_least_delay(const struct taps *taps) {
    return taps->least_delay;
}

struct observer *taps_observer(struct taps *taps) {
    return taps->model->root->interface.outputs.count > 0 ? &taps->observer : NULL;
}
