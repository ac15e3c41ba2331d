#include "kernel/parallel.h"
#include "kernel/turns.h"

ALWAYS_INLINE void run_slice(struct lp *lp, enum mode mode) {
    struct slice *slice = &lp->execution.slice;
    for (const uint64_t last_sent_byte = slice_last_sent_byte(lp); slice_has_room(lp, mode, last_sent_byte);) {
        const struct event *first = event_queue_first_before(&lp->pending.queue, &slice->bound);
        if (!first)
            return;
        const struct event event = event_queue_pop(&lp->pending.queue, first);
        slice->events--;
        execute_event(lp, mode, false, &event);
    }
}

#define COMPILE_MODE(name, mode)                                                                                       \
    static NEVER_INLINE void route_##name(wd_context *ctx, const wd_message *output, wd_time delay) {                  \
        send_output(ctx, mode, false, output, delay);                                                                  \
    }                                                                                                                  \
    static NEVER_INLINE void run_##name(struct lp *lp) {                                                               \
        lp->context.route = route_##name;                                                                              \
        run_slice(lp, mode);                                                                                           \
    }
COMPILE_MODE(sequential, MODE_SEQUENTIAL)
COMPILE_MODE(final, MODE_FINAL)
COMPILE_MODE(saving, MODE_SAVING)
COMPILE_MODE(border, MODE_BORDER)

#define COMPILE_STRIDE(name, mode)                                                                                     \
    static void route_link_##name(wd_context *ctx, const wd_message *output, wd_time delay) {                          \
        if (!send_along_link(lp_of(ctx), mode, output, delay))                                                         \
            route_##name(ctx, output, delay);                                                                          \
    }                                                                                                                  \
    static NEVER_INLINE void stride_##name(struct lp *lp) {                                                            \
        lp->context.route = route_link_##name;                                                                         \
        take_turns(lp, mode);                                                                                          \
    }
COMPILE_STRIDE(sequential, MODE_SEQUENTIAL)
COMPILE_STRIDE(final, MODE_FINAL)

/* Tidies up after a transition that did not return. Its atomic stays as it was left, until a rollback or the end. */
static COLD void abandon_transition(struct lp *lp) {
    wd_context *ctx = &lp->context;
    struct execution *execution = &lp->execution;
    struct pool *pool = &lp->pending.messages;
    block_store_end_transition(&ctx->store);
    struct progress *unit = &unit_of(&lp->groups, ctx->atomic)->progress;
    unit->last = MAX(unit->last, ctx->now);
    unit->next = WD_NEVER;
    if (ctx->undo)
        history_close(lp);
    if (execution->held)
        message_free(pool, execution->held);
    execution->held = NULL;
    /* The other deliveries wait in the queue, for they are due if only the failed one is undone. */
    for (const struct message *message = NULL; (message = next_delivery(&execution->deliveries));)
        pending_add(&lp->pending, ctx->now, execution->order, message_new(pool, *message, execution->deliveries.body));
    release_payloads(lp);
    cohort_disband(lp);
    if (bags_are_open(&lp->bags) && bags_movers_left(&lp->bags) == 0)
        bags_close(&lp->bags, pool);
}

size_t execution_run(struct lp *lp, struct slice slice) {
    wd_context *ctx = &lp->context;
    lp->execution.slice = slice;
    lp->execution.prefetch_plan = prefetch_plan(lp);
    ctx->undo = slice.mode >= MODE_SAVING ? &lp->history.log : NULL;
    ctx->is_speculative = slice.mode >= MODE_SAVING && !slice.is_certain;
    switch (setjmp(ctx->escape)) {
    case ESCAPE_NONE:
        if (lp_has_bags(lp))
            parallel_run_slice(lp);
        else if (lp->stride.longest > 0 && stride_begin(lp))
            (slice.mode == MODE_SEQUENTIAL ? stride_sequential : stride_final)(lp);
        else if (slice.mode == MODE_SEQUENTIAL)
            run_sequential(lp);
        else if (slice.mode == MODE_FINAL)
            run_final(lp);
        else if (slice.mode == MODE_SAVING)
            run_saving(lp);
        else
            run_border(lp);
        break;
    case ESCAPE_POSTPONED:
        abandon_transition(lp);
        halts_postpone(lp);
        break;
    default:
        abandon_transition(lp);
        halts_fail(lp);
    }
    ctx->phase = PHASE_NONE;
    ctx->is_speculative = false;
    return lp->stride.turn ? stride_end(lp) : slice.events - lp->execution.slice.events;
}

static NEVER_INLINE void initialise_each(struct lp *lp) {
    FOR_EACH_ATOMIC(atomic, &lp->population) {
        lp->execution.order = order_delayed(atomic->place);
        transition_init(&lp->context, atomic);
        lp_schedule_first(lp, atomic, 0, 0);
    }
}

void execution_initialise_atomics(struct lp *lp) {
    lp->context.now = 0;
    lp->context.undo = NULL;
    lp->execution.serial = 0;
    if (setjmp(lp->context.escape))
        halts_fail(lp);
    else
        initialise_each(lp);
    lp->context.phase = PHASE_NONE;
}

void execution_init(struct lp *lp) {
    lp->execution.deep_chain = MAX(chain_deep_length(lp->options.max_chain), 1);
    VECTOR_PUSH(lp->execution.chain) = (struct chain_step){UINT32_MAX, 0};
}

void execution_resume_chain(struct execution *execution, wd_time tick, const struct chain_run *runs, size_t count) {
    execution->chain_tick = tick;
    for (size_t i = 0; i < count; i++) {
        const uint32_t rounds = place_beat(runs[i].place) / 2;
        const uint64_t length = rounds > 0 ? rounds : VECTOR_LAST(execution->chain).length + runs[i].count;
        const struct chain_step step = {runs[i].place, length};
        VECTOR_PUSH(execution->chain) = step;
    }
}

void execution_free(struct execution *execution) {
    bytes_free(&execution->deliveries.messages);
    free((void *)execution->deliveries.payloads.items);
    free(execution->chain.items);
}
