/* On one rank, a round in which a good share of the atomics give outputs is *dense*. Its movers are then only marked,
 * and listed all together before the transitions. And a receiver's first message, if it is short and for it alone, is a
 * *postcard*: it lies in a table by place, just as the transition is to see it. Most bags hold nothing else. */
#pragma once

#include "kernel/sending.h"

/* Latches may put a message before all others. The table must not bring a run near its budget. */
ALWAYS_INLINE bool postcards_are_possible(const struct lp *lp) {
    const struct bags *bags = &lp->bags;
    return !lp->latches.origins && (bags->postcards || lp_memory_in_use(lp) + bags->places * sizeof *bags->postcards <=
                                                           lp->options.memory_budget / 2);
}

/* Before outputs of a dense round. */
static inline void postcards_begin(struct lp *lp) {
    struct bags *bags = &lp->bags;
    if (!bags->postcards)
        bags->postcards = allocate_hot(bags->places * sizeof *bags->postcards);
    lp_note(lp, MECHANISM_POSTCARDS);
}

/* False, with nothing done, for an output that cannot be a postcard. */
ALWAYS_INLINE bool postcards_post(struct lp *lp, const wd_message *output, wd_time delay) {
    const struct bags *bags = &lp->bags;
    const struct atomic *sender = lp->context.atomic;
    const struct port_routes *port = &sender->routes[output->port];
    const size_t size = output->size;
    if (!port->has_one_neighbour || UNLIKELY(!is_plain(lp, output, delay) || size > POSTCARD_DATA))
        return false;
    const struct route *path = routes_of_port(port);
    const uint32_t place = sender->place + path->place;
    if (bags->newest[place] > LINK_EMPTY)
        return false;
    bags->newest[place] = LINK_POSTCARD;
    struct postcard *postcard = &bags->postcards[place];
    postcard->sender = sender->place;
    postcard->message = (wd_message){path->port, path->slot, postcard->data, size};
    bags->marks[place] = true;
    copy_short(postcard->data, output->data, size);
    return true;
}

/* Makes the confluent transitions of invited movers for as long as their bags are postcards, and returns the first
 * other mover. `ahead` is how far the list can be read beyond each. */
ALWAYS_INLINE const uint32_t *postcards_move(struct lp *lp, const uint32_t *const first, const uint32_t *end,
                                             size_t ahead) {
    wd_context *ctx = &lp->context;
    struct bags *bags = &lp->bags;
    struct cohort *cohort = &lp->cohort;
    const wd_time now = ctx->now;
    const uint32_t *mover = first;
    for (; mover < end && bags->newest[*mover] == LINK_POSTCARD; mover++) {
        struct atomic *atomic = spacing_find(bags->spacing, *mover);
        if (atomic->progress.next != now)
            break;
        if (ahead > 0)
            population_prefetch_head(spacing_find(bags->spacing, mover[ahead]));
        bags->next_mover++;
        const struct bag bag = bags_take_postcard(bags, *mover);
        transition_enter(ctx, atomic, PHASE_EXTERNAL);
        transition_run_parallel(ctx, atomic, TRANSITION_CONFLUENT, &bag);
        atomic->progress.next_order = order_alone(atomic->place);
        cohort_schedule(lp, cohort, &lp->population, atomic, 0, now);
    }
    const size_t count = (size_t)(mover - first);
    lp->execution.slice.events -= count;
    lp->execution.transitions[TRANSITION_CONFLUENT] += count;
    return mover;
}
