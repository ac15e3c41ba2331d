/* The second half of a round: each mover takes its bag, and makes its transition. Only parallel.c and moves.c include
 * this. */
#pragma once

#include "kernel/event_path.h"
#include "kernel/lockstep.h"
#include "kernel/postcards.h"

enum { MOVERS_FOR_A_COHORT = 16 };

/* ---- What outputs need too ---- */

ALWAYS_INLINE bool slice_spares_parallel(const struct lp *lp) {
    return lp->execution.slice.is_settled && !lp->options.rehearses;
}

/* Whether the Parallel atomic's next output or transition is saved. */
ALWAYS_INLINE bool begin_parallel_saving(struct lp *lp, enum mode mode, struct atomic *atomic) {
    if (mode == MODE_SEQUENTIAL)
        return false;
    if (atomic->is_interior)
        atomic->last_order = lp->execution.order;
    const bool stands = mode == MODE_FINAL || slice_spares_parallel(lp);
    if (stands && UNLIKELY(lp->history.journals.current.count > 0))
        history_pass(lp, atomic, NULL, NULL);
    if (mode == MODE_FINAL)
        return false;
    const bool saves = !stands && !atomic->is_interior;
    lp->context.undo = saves ? &lp->history.log : NULL;
    lp->context.is_speculative = !stands && !lp->execution.slice.is_certain;
    return saves;
}

/* Leaves the context as Classic atomics expect it. */
ALWAYS_INLINE void end_parallel_saving(struct lp *lp, enum mode mode, bool saves) {
    if (saves)
        history_close(lp);
    if (mode == MODE_BORDER)
        lp->context.is_speculative = !lp->execution.slice.is_certain;
}

/* Lowers an order to a bound's, if that lies at the tick or before. A long chain cannot be compared as a number, so
 * only its first entry counts. */
ALWAYS_INLINE uint64_t order_up_to(uint64_t order, wd_time tick, wd_time bound_tick, uint64_t bound_order) {
    if (bound_tick != tick)
        return bound_tick > tick ? order : 0;
    return MIN(order, bound_order & ORDER_LONG ? order_alone(order_first(bound_order)) : bound_order);
}

/* ---- Transitions ---- */

/* `kind` is a constant. `logged` is NULL unless the transition is saved. */
ALWAYS_INLINE void run_transition(struct lp *lp, enum mode mode, struct atomic *atomic, enum transition_kind kind,
                                  const struct bag *bag, struct logged_bag *logged, bool is_one_of_many) {
    wd_context *ctx = &lp->context;
    const wd_time was = atomic->progress.next;
    assert((kind != TRANSITION_EXTERNAL) == atomic_awaits_transition(atomic) &&
           "an imminent mover has given its output");
    if (logged)
        logged->kind = kind;
    lp->execution.transitions[kind]++;
    /* One rank has checked the tick for the whole round. */
    if (mode == MODE_SEQUENTIAL)
        transition_enter(ctx, atomic, PHASE_EXTERNAL);
    else
        transition_begin(ctx, atomic, PHASE_EXTERNAL);
    transition_run_parallel(ctx, atomic, kind, bag);
    end_parallel_saving(lp, mode, logged != NULL);
    const wd_time next = atomic->progress.next;
    if (kind == TRANSITION_EXTERNAL && next == was)
        return;
    const uint32_t beat = mode != MODE_SEQUENTIAL && next == ctx->now ? lp->bags.beat + 1 : 0;
    atomic->progress.next_order = order_in_beat(beat, atomic->place);
    if (is_one_of_many)
        cohort_schedule(lp, &lp->cohort, &lp->population, atomic, beat, ctx->now);
    else
        pending_schedule(&lp->pending, atomic, ctx->now);
}

ALWAYS_INLINE void make_transition(struct lp *lp, enum mode mode, struct atomic *atomic, uint32_t place,
                                   bool is_one_of_many) {
    const bool is_imminent = atomic->progress.next == lp->context.now;
    if (mode != MODE_BORDER && lp->bags.newest[place] == LINK_LATCHED) {
        const struct bag bag = {lp->bags.messages.items, 0, lp->latches.origins[place], SIZE_MAX};
        lp->bags.newest[place] = LINK_IDLE;
        lp->latches.origins[place] = 0;
        begin_parallel_saving(lp, mode, atomic);
        if (is_imminent)
            run_transition(lp, mode, atomic, TRANSITION_CONFLUENT, &bag, NULL, is_one_of_many);
        else
            run_transition(lp, mode, atomic, TRANSITION_EXTERNAL, &bag, NULL, is_one_of_many);
        return;
    }
    assert(lp->bags.newest[place] != LINK_LATCHED && "a round whose latches are set is not saved");
    if (mode != MODE_SEQUENTIAL) {
        if (UNLIKELY(atomic->has_unsorted_bag || atomic->cancelled))
            bags_tidy(lp, atomic);
        /* All that made it a mover may have been cancelled. */
        if (UNLIKELY((lp->bags.newest[place] < FIRST_LETTER) & !is_imminent)) {
            lp->bags.newest[place] = LINK_IDLE;
            return;
        }
    }
    struct logged_bag *logged = begin_parallel_saving(lp, mode, atomic)
                                    ? history_open_bag(lp, atomic, population_address_of(&lp->population, atomic))
                                    : NULL;
    const struct bag bag = mode == MODE_SEQUENTIAL ? bags_take_or_share(&lp->bags, place) : bags_take(&lp->bags, place);
    assert((is_imminent || bag.count > 0) && "a choice comes only with its output");
    if (!is_imminent)
        run_transition(lp, mode, atomic, TRANSITION_EXTERNAL, &bag, logged, is_one_of_many);
    else if (bag.count > 0)
        run_transition(lp, mode, atomic, TRANSITION_CONFLUENT, &bag, logged, is_one_of_many);
    else
        run_transition(lp, mode, atomic, TRANSITION_INTERNAL, &bag, logged, is_one_of_many);
}

/* On one rank, stamps have no beats, so the chain counts the rounds. */
ALWAYS_INLINE void begin_next_round(struct execution *execution, wd_time now) {
    struct chain_step *beat = &execution->chain.items[1];
    const uint64_t rounds = execution->chain_tick == now && execution->chain.count > 1 && place_beat(beat->place) > 0
                                ? beat->length + 1
                                : 1;
    *beat = (struct chain_step){PLACE_OF_BEAT_ZERO + 2 * (uint32_t)rounds, rounds};
    execution->chain.count = 2;
    execution->chain_tick = now;
}

/* Makes the transitions of up to so many movers, as far as the slice allows. `is_even` is a constant, and says that
 * they are many and evenly spaced. */
ALWAYS_INLINE void move(struct lp *lp, enum mode mode, bool is_even, bool are_many, size_t most,
                        uint64_t last_sent_byte) {
    struct execution *execution = &lp->execution;
    struct bags *bags = &lp->bags;
    const uint32_t *mover = bags->movers.items + bags->next_mover;
    const bool prefetches =
        lp->population.size > ATOMICS_THAT_STAY_IN_CACHE && bags_movers_left(bags) > AHEAD_IN_A_LIST;
    const uint32_t *const last_to_prefetch = prefetches ? mover + bags_movers_left(bags) - AHEAD_IN_A_LIST : mover;
    const uint32_t *const end = mover + MIN(MIN(bags_movers_left(bags), execution->slice.events), most);
    const uint64_t end_order =
        order_up_to(UINT64_MAX, bags->tick, execution->slice.bound.tick, execution->slice.bound.order);
    if (are_many)
        cohort_invite(&lp->cohort, population_address(&lp->population, *mover), (size_t)(end - mover));
    lp->context.now = bags->tick;
    if (mode == MODE_SEQUENTIAL && UNLIKELY(bags->tick == TICK_TOO_FAR) && mover < end)
        transition_begin(&lp->context, bags_find_mover(bags, &lp->population, is_even, *mover), PHASE_EXTERNAL);
    for (; mover < end; mover++) {
        if (mode == MODE_SEQUENTIAL && is_even && bags->newest[*mover] == LINK_POSTCARD) {
            if (mover < last_to_prefetch)
                mover = postcards_move(lp, mover, MIN(end, last_to_prefetch), AHEAD_IN_A_LIST);
            else
                mover = postcards_move(lp, mover, end, 0);
            if (mover == end)
                return;
        }
        const uint32_t place = *mover;
        if (mode != MODE_SEQUENTIAL) {
            const uint64_t order = order_of_beat(bags->beat) | (place + 1);
            if (!slice_has_room(lp, mode, last_sent_byte) || order > end_order ||
                (order == end_order && execution->slice.bound.serial == 0))
                return;
            execution->order = order;
            execution->serial = 0;
        }
        if (mover < last_to_prefetch)
            population_prefetch(&lp->population,
                                bags_find_mover(bags, &lp->population, is_even, mover[AHEAD_IN_A_LIST]));
        bags->next_mover++;
        execution->slice.events--;
        struct atomic *atomic = bags_find_mover(bags, &lp->population, is_even, place);
        const bool is_latched = mode != MODE_BORDER && bags->newest[place] == LINK_LATCHED;
        make_transition(lp, mode, atomic, place, are_many);
        if (is_latched && are_many && atomic->behaviour->lockstep && mover + 1 < end) {
            lockstep_move(lp, atomic->behaviour, end_order);
            mover = bags->movers.items + bags->next_mover - 1;
        }
    }
}

/* As `move`, for a round with many movers. */
void moves_make_many(struct lp *lp, enum mode mode, uint64_t last_sent_byte);

/* False if the slice ends before the round does. */
ALWAYS_INLINE bool make_transitions(struct lp *lp, enum mode mode, uint64_t last_sent_byte) {
    struct execution *execution = &lp->execution;
    struct bags *bags = &lp->bags;
    if (!stamp_before(&lp->chains, &(struct stamp){bags->tick, order_of_beat(bags->beat)}, &execution->slice.bound))
        return false;
    const bool is_starting = !bags->is_moving && bags->next_mover == 0;
    if (latches_are_due(&lp->latches)) {
        /* A journal must learn of each change to its atomic before it is made. */
        if (mode == MODE_SEQUENTIAL ||
            (mode == MODE_FINAL && execution->slice.is_settled && lp->history.journals.current.count == 0))
            latches_set(lp);
        else
            latches_post_as_letters(lp);
    }
    if (bags->has_marked_movers)
        bags_enlist_marked(bags, 0);
    const bool are_many = bags->movers.count >= lp_many(lp, MOVERS_FOR_A_COHORT);
    if (are_many && is_starting)
        cohort_disband(lp);
    if (!bags->is_moving)
        bags_sort_movers(bags);
    if (are_many)
        moves_make_many(lp, mode, last_sent_byte);
    else
        move(lp, mode, false, false, SIZE_MAX, last_sent_byte);
    if (bags_movers_left(bags) > 0)
        return false;
    bags_close(bags, &lp->pending.messages);
    if (mode != MODE_SEQUENTIAL)
        return true;
    begin_next_round(execution, bags->tick);
    /* Only here can the run pause, or stop for a Parallel atomic. */
    return !lp->course.wants_pause && lp->halts.all.count == 0;
}
