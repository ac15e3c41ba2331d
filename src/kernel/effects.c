#include "kernel/saving.h"

enum { LEAST_UNDONE_TO_PURGE = 1024 };

static struct message *hold(struct effects *effects, wd_time tick, uint64_t order, struct message header,
                            const void *data) {
    struct message *effect = message_of_data(&effects->messages, header, data);
    event_queue_push(&effects->queue, (struct event){tick, order, (char *)effect});
    return effect;
}

void effects_emit(wd_context *ctx, enum effect_kind kind, const void *data, size_t size) {
    struct lp *lp = lp_of(ctx);
    if (lp_is_alone(lp) && !stride_holds_effects(&lp->stride)) {
        lp->options.sink->commit(lp->options.sink, &(struct effect){kind, ctx->atomic->place, ctx->now, data, size});
        return;
    }
    /* A VCD trace is emitted even if there is an outlet, since a rank that is alone must show the sink each time. */
    if (kind == EFFECT_TRACE && ctx->outlet) {
        const uint32_t file = (uint32_t)ctx->model->files.count;
        bytes_append(ctx->outlet->begin(ctx->outlet, file), data, size);
        ctx->outlet->end(ctx->outlet, file);
        return;
    }
    lp->effects.made++;
    /* The id keeps one transition's effects in order. */
    const struct message header = {.serial = lp->execution.serial,
                                   .id = execution_account_for(&lp->execution, sizeof(struct item) + size),
                                   .effect_kind = (uint16_t)kind,
                                   .kind = MESSAGE_EFFECT,
                                   .sender = ctx->atomic->place,
                                   .size = (uint32_t)size};
    struct message *effect = hold(&lp->effects, ctx->now, lp->execution.order, header, data);
    if (ctx->undo)
        history_note_effect(&lp->history, effect);
}

void effects_receive(struct effects *effects, const struct item *item, uint64_t order) {
    hold(effects, item->tick, order, item->message, item + 1);
}

void effects_undo(struct effects *effects, struct message *effect) {
    effect->kind = MESSAGE_UNDONE_EFFECT;
    effects->undone++;
}

void effects_commit(struct lp *lp, const struct stamp *bound) {
    struct effects *effects = &lp->effects;
    for (const struct event *first = NULL; (first = event_queue_first_before(&effects->queue, bound));) {
        const struct event event = event_queue_pop(&effects->queue, first);
        struct message *effect = event_message(&event);
        const void *data = body_data(effect + 1, effect->size);
        if (effect->kind == MESSAGE_UNDONE_EFFECT)
            effects->undone--;
        else if (!lp_is_alone(lp) && lp->options.transport->rank != 0)
            channels_send(&lp->channels, 0, (struct item){event.tick, event.order, *effect}, data);
        else if (fallback_admits_effect(&lp->fallback))
            lp->options.sink->commit(lp->options.sink, &(struct effect){effect->effect_kind, effect->sender, event.tick,
                                                                        data, effect->size});
        message_free(&effects->messages, effect);
    }
    if (2 * effects->undone > event_queue_count(&effects->queue) + LEAST_UNDONE_TO_PURGE)
        effects_purge(effects);
}

static bool is_effect_alive(void *argument, const struct event *event) {
    struct effects *effects = argument;
    if (event_message(event)->kind != MESSAGE_UNDONE_EFFECT)
        return true;
    message_free(&effects->messages, event_message(event));
    return false;
}

void effects_purge(struct effects *effects) {
    if (effects->undone > 0)
        event_queue_filter(&effects->queue, is_effect_alive, effects);
    effects->undone = 0;
}

void effects_forget(struct effects *effects) {
    pool_free(&effects->messages);
    event_queue_clear(&effects->queue);
    effects->undone = 0;
}
