#include "kernel/lockstep.h"

#include "kernel/kernel.h"
#include "kernel/prefetch.h"
#include "runtime/sampler.h"

#include <warpdevs/lattice.h>

/* The three flags are constants, and so is whether there are `counts` for a sample. */
ALWAYS_INLINE void make_moves(struct lp *lp, bool is_alone, bool is_even, bool prefetches,
                              const struct behaviour *behaviour, uint64_t end_order, struct byte_counts *counts) {
    wd_context *ctx = &lp->context;
    struct bags *bags = &lp->bags;
    struct cohort *cohort = &lp->cohort;
    const uint32_t *const first = bags->movers.items + bags->next_mover;
    const size_t count = MIN(bags_movers_left(bags) - (prefetches ? AHEAD_IN_A_LIST : 0), lp->execution.slice.events);
    const uint32_t beat = bags->beat;
    const wd_time now = ctx->now = bags->tick;
    const wd_time firings_before[] = {WD_NEVER, now}; /* of a passive atomic, and of an imminent one */
    const wd_time firings_after[] = {WD_NEVER, cohort->tick};
    bool (*const transition)(wd_context *, void *, const void *) = behaviour->lockstep->transition;
    const size_t observed_offset = behaviour->type->observed_offset;
    ctx->chosen = SIZE_MAX;

    const uint32_t *mover = first;
    while (mover < first + count) {
        const uint32_t place = *mover;
        struct atomic *atomic = bags_find_mover(bags, &lp->population, is_even, place);
        const size_t is_imminent = atomic->progress.next != WD_NEVER;
        if (UNLIKELY(bags->newest[place] != LINK_LATCHED) || UNLIKELY(atomic->behaviour != behaviour) ||
            UNLIKELY(atomic->progress.next != firings_before[is_imminent]) || UNLIKELY(atomic->queued != WD_NEVER))
            break;
        assert(is_imminent == atomic_awaits_transition(atomic) && "an imminent mover has given its output");
        if (!is_alone) {
            const uint64_t order = order_of_beat(beat) | (place + 1);
            if (order >= end_order)
                break;
            lp->execution.order = order;
            lp->execution.serial = 0;
            if (atomic->is_interior)
                atomic->last_order = order;
        }
        if (prefetches)
            population_prefetch(&lp->population,
                                bags_find_mover(bags, &lp->population, is_even, mover[AHEAD_IN_A_LIST]));
        mover++;
        bags->next_mover++;
        bags->newest[place] = LINK_IDLE;
        _Static_assert(TRANSITION_CONFLUENT == TRANSITION_EXTERNAL + 1, "the kind is found by adding");
        lp->execution.transitions[TRANSITION_EXTERNAL + is_imminent]++;
        const uint64_t digest =
            bag_digest(atomic->progress.digest, lp->latches.origins[place], now, TRANSITION_EXTERNAL + is_imminent);
        lp->latches.origins[place] = 0;

        transition_enter(ctx, atomic, PHASE_EXTERNAL);
        const uint8_t *observed = (const uint8_t *)atomic->state + observed_offset;
        if (counts)
            counts->left[*observed]++;
        bool fires = transition(ctx, atomic->state, behaviour->parameters);
        if (counts)
            counts->entered[*observed]++;
        if (UNLIKELY(ctx->keep_timer) && atomic->progress.next == WD_NEVER && context_keeps_firing(ctx, WD_NEVER))
            fires = false;
        atomic->progress.next = firings_after[fires];
        ctx->keep_timer = ctx->has_set_timer = false;
        atomic->progress.last = now;
        atomic->progress.digest = digest;
        /* The kind only matters to a trace, and a traced run has no latches. */
        transition_end(ctx, TRANSITION_EXTERNAL, NULL, 0);

        atomic->progress.next_order = order_alone(atomic->place);
        cohort_join(cohort, &lp->population, atomic, fires);
    }
    lp->execution.slice.events -= (size_t)(mover - first);
    if (mover > first)
        lp_note(lp, MECHANISM_LOCKSTEP);
}

ALWAYS_INLINE void make_any_moves(struct lp *lp, bool is_alone, bool is_even, bool prefetches,
                                  const struct behaviour *behaviour, uint64_t end_order) {
    struct byte_counts *counts = sampler_byte_counts(lp->context.sampler, behaviour, lp->bags.tick);
    if (counts)
        make_moves(lp, is_alone, is_even, prefetches, behaviour, end_order, counts);
    else
        make_moves(lp, is_alone, is_even, prefetches, behaviour, end_order, NULL);
}

typedef void moves_function(struct lp *lp, const struct behaviour *behaviour, uint64_t end_order);

#define COMPILE_MOVES(name, is_alone, is_even)                                                                         \
    static void name(struct lp *lp, const struct behaviour *behaviour, uint64_t end_order) {                           \
        make_any_moves(lp, is_alone, is_even, false, behaviour, end_order);                                            \
    }                                                                                                                  \
    static void name##_from_memory(struct lp *lp, const struct behaviour *behaviour, uint64_t end_order) {             \
        make_any_moves(lp, is_alone, is_even, true, behaviour, end_order);                                             \
    }
COMPILE_MOVES(move_together, false, false)
COMPILE_MOVES(move_together_evenly, false, true)
COMPILE_MOVES(move_alone, true, false)
COMPILE_MOVES(move_alone_evenly, true, true)

void lockstep_move(struct lp *lp, const struct behaviour *behaviour, uint64_t end_order) {
    static moves_function *const functions[2][2][2] = {
        {{move_together, move_together_from_memory}, {move_together_evenly, move_together_evenly_from_memory}},
        {{move_alone, move_alone_from_memory}, {move_alone_evenly, move_alone_evenly_from_memory}}};
    const struct bags *bags = &lp->bags;
    assert(behaviour->lockstep && bags_movers_left(bags) > 0 && lp->context.undo == NULL);
    /* The general loop starts the cohort that these movers join. */
    const wd_time tick = lp->cohort.invited_tick;
    if (tick <= bags->tick || tick - bags->tick != behaviour->lockstep->advance || tick == TICK_TOO_FAR ||
        lp->cohort.beat != 0 || lp->history.journals.current.count > 0)
        return;
    const bool prefetches = lp->population.size > LATCHED_ATOMICS_IN_CACHE && bags_movers_left(bags) > AHEAD_IN_A_LIST;
    functions[lp->execution.slice.mode == MODE_SEQUENTIAL][bags->spacing.size > 0][prefetches](lp, behaviour,
                                                                                               end_order);
}
