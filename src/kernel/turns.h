/* Runs the turns of a stride: see stride.h. Only execution.c includes this. */
#pragma once

#include "kernel/event_path.h"

enum { INPUTS_AHEAD = 6, INPUTS_OF_A_BUSY_ATOMIC = 8 };
_Static_assert((int)INPUTS_AHEAD < (int)STRIDE_SLACK, "prefetching stays within the inputs' memory");

ALWAYS_INLINE void sort_turn(struct stride_input *first, const struct stride_input *end) {
    for (const struct stride_input *input = first + 1; input < end; input++) {
        if (UNLIKELY(stride_input_before(input, input - 1))) {
            stride_sort_inputs(first, (size_t)(end - first));
            return;
        }
    }
}

/* An atomic points to its routes and containers, so it is fetched a turn before them. */
ALWAYS_INLINE void prefetch_turns(const struct lp *lp, const struct stride_turn *turn) {
    population_prefetch(&lp->population, population_at(&lp->population, turn[3].address));
    const struct atomic *later = population_at(&lp->population, turn[2].address);
    __builtin_prefetch(later->routes);
    __builtin_prefetch(later->blocks);
    const struct blocks *blocks = population_at(&lp->population, turn[1].address)->blocks;
    if (blocks)
        __builtin_prefetch(blocks->slots[0].data);
}

/* An atomic with many inputs, such as a switch, is likely to touch most items of its first containers and most routes
 * of its first port. Those are fetched whole if they are short beside the inputs. */
ALWAYS_INLINE void prefetch_busy_atomic(const struct atomic *atomic, size_t inputs) {
    enum { FIRST_CONTAINERS = 2, BYTES_FOR_AN_INPUT = 2 * CACHE_LINE };
    const size_t longest = BYTES_FOR_AN_INPUT * inputs;
    for (uint32_t i = 0; atomic->blocks && i < MIN(atomic->blocks->count, FIRST_CONTAINERS); i++)
        if (block_bytes(atomic->blocks->slots[i]) <= longest)
            prefetch_lines(atomic->blocks->slots[i].data, block_bytes(atomic->blocks->slots[i]));
    if (atomic->routes && atomic->routes->singles * sizeof(struct route) <= longest)
        prefetch_lines(routes_of_port(atomic->routes), atomic->routes->singles * sizeof(struct route));
}

ALWAYS_INLINE void prefetch_message(const struct message *message) {
    /* It may be NULL, which pointers cannot be counted from. */
    for (uintptr_t offset = 0; offset < message_room(LONGEST_INLINE_DATA); offset += CACHE_LINE)
        __builtin_prefetch((const void *)((uintptr_t)message + offset)); // NOLINT(performance-no-int-to-ptr)
}

/* False if the stride must be cut short. */
ALWAYS_INLINE bool fire_before(struct lp *lp, enum mode mode, struct atomic *atomic, wd_time tick) {
    struct stride *stride = &lp->stride;
    while (UNLIKELY(atomic->progress.next < tick)) {
        if (UNLIKELY(--stride->firings_left < 0 || lp->execution.bytes_sent > stride->last_sent_byte) &&
            stride_may_stop(lp))
            return false;
        lp->context.now = atomic->progress.next;
        fire(lp, mode, false, atomic, false);
        if (UNLIKELY(lp->execution.deliveries.payloads.count > 0))
            release_payloads(lp);
    }
    return true;
}

/* The same. */
ALWAYS_INLINE bool take_turn(struct lp *lp, enum mode mode, struct atomic *atomic) {
    struct stride *stride = &lp->stride;
    struct execution *execution = &lp->execution;
    const struct stride_input *const end = stride->inputs.items + stride->turn->end;
    if (end - stride->next_input >= INPUTS_OF_A_BUSY_ATOMIC)
        prefetch_busy_atomic(atomic, (size_t)(end - stride->next_input));
    sort_turn(stride->next_input, end);
    for (struct stride_input *input = stride->next_input; input < end; input++) {
        const wd_time tick = stride->start + input->offset;
        /* A delayed input comes before the firings of its tick. */
        if (!fire_before(lp, mode, atomic, tick))
            return false;
        prefetch_message(input[INPUTS_AHEAD].message);
        struct message *message = execution->held = input->message;
        stride->next_input = input + 1;
        if (mode == MODE_SEQUENTIAL || !rollback_concerns(atomic) || !rollback_take_tombstone(lp, tick, message)) {
            lp->context.now = tick;
            execution->order = order_delayed(message->sender);
            execution->serial = message->serial;
            take_input(lp, mode, atomic, atomic, message, message + 1);
        }
        execution->held = NULL;
        message_free(&lp->pending.messages, message);
    }
    return fire_before(lp, mode, atomic, stride->end);
}

ALWAYS_INLINE void take_turns(struct lp *lp, enum mode mode) {
    struct stride *stride = &lp->stride;
    for (const struct stride_turn *end = stride->turn + stride->turns.count; stride->turn < end; stride->turn++) {
        prefetch_turns(lp, stride->turn);
        struct atomic *atomic = population_at(&lp->population, stride->turn->address);
        if (!take_turn(lp, mode, atomic))
            return;
        stride_end_turn(lp, atomic);
    }
}
