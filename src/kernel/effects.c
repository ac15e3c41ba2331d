/* Holds back what a transition shows to the outside, or does to the run, until it can no longer be undone. */
#include "kernel/history.h"

void lp_emit(wd_context *ctx, enum effect_kind kind, const void *data, size_t size) {
    struct lp *lp = lp_of(ctx);
    if (!lp->options.transport) {
        lp->options.sink->commit(lp->options.sink, &(struct effect){kind, ctx->atomic->place, ctx->now, data, size});
        return;
    }
    const struct message header = {
        lp->serial, lp->next_id++, (uint16_t)kind, ITEM_EFFECT, .sender = ctx->atomic->place, .size = (uint32_t)size};
    struct message *effect = lp_enqueue(lp, &lp->effects, ctx->now, lp->order, header, data);
    lp->bytes_sent += message_bytes(effect) + sizeof(struct event);
    if (ctx->undo)
        *(struct undo_effect *)undo_log_extend(ctx->undo, sizeof(struct undo_effect)) =
            (struct undo_effect){effect, .kind = UNDO_EFFECT};
}

void lp_halt(struct lp *lp, enum obstacle obstacle, struct stamp bound) {
    const uint64_t record = lp->context.undo ? lp->record : 0;
    if (record)
        history_record(lp, record)->flags |= RECORD_HALTS;
    VECTOR_PUSH(lp->halts) = (struct halt){bound, obstacle, record};
    lp->events_left = 0;
}

void lp_stop(wd_context *ctx) {
    lp_halt(lp_of(ctx), OBSTACLE_STOP, stamp_after_deliveries(lp_stamp(lp_of(ctx))));
}

void lp_commit_effects(struct lp *lp, const struct stamp *bound) {
    for (const struct event *first = NULL; (first = event_queue_first_before(&lp->effects, bound));) {
        const struct event event = event_queue_pop(&lp->effects, first);
        struct message *effect = event_message(&event);
        if (effect->port != EFFECT_UNDONE && lp->options.transport->rank != 0)
            channels_send(&lp->channels, 0, (struct item){event.tick, event.order, *effect}, effect + 1);
        else if (effect->port != EFFECT_UNDONE)
            lp->options.sink->commit(lp->options.sink, &(struct effect){effect->port, effect->sender, event.tick,
                                                                        (const char *)(effect + 1), effect->size});
        lp_free_message(lp, effect);
    }
}
