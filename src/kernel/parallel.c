#include "kernel/parallel.h"

#include "kernel/event_path.h"
#include "kernel/lockstep.h"

#include <warpdevs/lattice.h>

enum { MOVERS_FOR_A_COHORT = 16 };

typedef void route_function(wd_context *ctx, const wd_message *output, wd_time delay);

/* Each mode's ways of sending. The second may write letters itself, and the third notes for latches too. */
struct routing {
    route_function *plain, *posting, *latching;
    void (*give_plain_outputs)(struct lp *lp, uint64_t last_sent_byte);
};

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

/* ---- Outputs ---- */

static NEVER_INLINE void send_choice(struct lp *lp, const struct atomic *atomic) {
    const size_t chosen = lp->context.chosen;
    const wd_message output = {.data = &chosen, .size = sizeof chosen};
    const struct destination self = {lp->context.now, atomic->place, population_address_of(&lp->population, atomic), 0,
                                     PORT_OF_CHOICE};
    send_along(lp, lp->execution.slice.mode, &(struct sending){&output}, &self, NULL);
}

/* A letter is checked against no history and no other letter. */
ALWAYS_INLINE bool may_post(struct lp *lp, enum mode mode) {
    if (mode == MODE_SEQUENTIAL)
        return true;
    if (!lp->execution.slice.is_advancing ||
        order_compare(&lp->chains, lp->execution.order, lp->bags.latest_order) <= 0)
        return false;
    lp->bags.latest_order = lp->execution.order;
    return true;
}

/* Whether outputs may wait as notes for latches. On several ranks the round's transitions must be as sure to stand as
 * its outputs, and they are if the round is large. What looks at bags must find every message there. */
ALWAYS_INLINE bool may_latch(const struct lp *lp, enum mode mode) {
    if (mode == MODE_BORDER || !lp->latches.origins || lp->context.shows_all || lp->population.is_observed)
        return false;
    return mode == MODE_SEQUENTIAL ||
           (lp->execution.slice.is_settled && lp->cohort.addresses.count >= lp_many(lp, MOVERS_IN_A_LARGE_ROUND));
}

/* The round must be open, and `transitions` is the order of its second beat. */
ALWAYS_INLINE void await_transition(struct lp *lp, struct atomic *atomic, uint64_t transitions) {
    lp->execution.outputs++;
    bags_enlist(&lp->bags, atomic->place);
    atomic->progress.next_order = transitions;
}

/* Notes the output that a type's `lockstep` promises, with no call. False, with nothing done, if it cannot. */
ALWAYS_INLINE bool note_promised_output(struct lp *lp, enum mode mode, struct atomic *atomic) {
    const wd_lockstep *lockstep = atomic->behaviour->lockstep;
    if (!lockstep)
        return false;
    lp->context.atomic = atomic;
    const wd_message output = {.data = atomic->state + lockstep->output_offset, .size = atomic->routes[0].latch_size};
    return note_for_latches(lp, mode, &output, 0);
}

ALWAYS_INLINE void run_output_function(struct lp *lp, struct atomic *atomic) {
    transition_parallel_output(&lp->context, atomic);
    if (UNLIKELY(lp->context.chosen != SIZE_MAX))
        send_choice(lp, atomic);
}

/* Returns whether the next outputs of the round can do without all that is checked here, for as long as nothing else
 * happens. */
ALWAYS_INLINE bool give_output(struct lp *lp, enum mode mode, struct routing routing, struct atomic *atomic) {
    wd_context *ctx = &lp->context;
    struct execution *execution = &lp->execution;
    const uint64_t length = begin_firing(lp, mode, true, atomic);
    const bool saves = begin_parallel_saving(lp, mode, atomic);
    if (saves) {
        history_open(lp, atomic, atomic, false, NULL, NULL);
        history_record(&lp->history, lp->history.record)->flags |= RECORD_OUTPUT;
    }
    if (UNLIKELY(length > execution->longest_chain))
        note_long_chain(lp, atomic, atomic, length);
    bags_open(&lp->bags, ctx->now, execution->order);
    const bool posts = may_post(lp, mode);
    if (posts)
        ctx->route = may_latch(lp, mode) ? routing.latching : routing.posting;
    await_transition(lp, atomic, order_of_beat(lp->bags.beat));
    run_output_function(lp, atomic);
    ctx->route = routing.plain;
    end_parallel_saving(lp, mode, saves);
    finish_deliveries(lp, mode, true);
    return posts && length <= execution->longest_chain && (mode != MODE_BORDER || slice_spares_parallel(lp));
}

ALWAYS_INLINE bool may_go_on(const struct lp *lp, enum mode mode, uint64_t last_sent_byte) {
    return slice_has_room(lp, mode, last_sent_byte) &&
           (mode != MODE_BORDER || !parallel_awaits_gvt(lp, &lp->execution.slice));
}

/* Lowers an order to a bound's, if that lies at the tick or before. A long chain cannot be compared as a number, so
 * only its first entry counts. */
ALWAYS_INLINE uint64_t order_up_to(uint64_t order, wd_time tick, wd_time bound_tick, uint64_t bound_order) {
    if (bound_tick != tick)
        return bound_tick > tick ? order : 0;
    return MIN(order, bound_order & ORDER_LONG ? order_alone(order_first(bound_order)) : bound_order);
}

/* After an output of the cohort's: those of further members, until one leaves deliveries or another event is due.
 * `latches` is a constant, and what may_latch says. */
ALWAYS_INLINE void give_plain_outputs(struct lp *lp, enum mode mode, struct routing routing, bool latches,
                                      uint64_t last_sent_byte) {
    wd_context *ctx = &lp->context;
    struct execution *execution = &lp->execution;
    struct cohort *cohort = &lp->cohort;
    const wd_time now = cohort->tick;
    const struct event *first = event_queue_first_near(&lp->pending.queue);
    uint64_t end_order = order_up_to(UINT64_MAX, now, execution->slice.bound.tick, execution->slice.bound.order);
    if (first)
        end_order = order_up_to(end_order, now, first->tick, first->order);
    const size_t start = cohort->next;
    const size_t end = start + MIN(cohort_left(cohort), execution->slice.events);
    const uint32_t beat = mode == MODE_SEQUENTIAL ? 0 : cohort->beat;
    const uint64_t transitions = order_of_beat(lp->bags.beat);
    const uint32_t *const members = cohort->addresses.items;
    const bool prefetches =
        lp->population.size > ATOMICS_THAT_STAY_IN_CACHE && cohort->addresses.count > AHEAD_IN_A_LIST;
    const size_t last_to_prefetch = prefetches ? cohort->addresses.count - AHEAD_IN_A_LIST : 0;
    ctx->route = latches ? routing.latching : routing.posting;
    for (size_t next = start; next < end && (mode == MODE_SEQUENTIAL || execution->bytes_sent < last_sent_byte);) {
        const uint32_t *member = &members[next];
        struct atomic *atomic = population_at(&lp->population, *member);
        const uint64_t order = order_in_beat(beat, atomic->place);
        if (order >= end_order)
            break;
        if (next < last_to_prefetch)
            population_prefetch(&lp->population, population_at(&lp->population, member[AHEAD_IN_A_LIST]));
        cohort->next = ++next;
        if (UNLIKELY(atomic->progress.next != now || atomic->progress.next_order != order))
            continue;
        if (mode != MODE_SEQUENTIAL) {
            execution->order = lp->bags.latest_order = order;
            execution->serial = execution->deliveries.last_serial = 0;
            begin_parallel_saving(lp, mode, atomic);
        }
        await_transition(lp, atomic, transitions);
        if (latches && note_promised_output(lp, mode, atomic))
            continue;
        run_output_function(lp, atomic);
        if (UNLIKELY(execution->deliveries.messages.count + execution->deliveries.payloads.count > 0))
            break;
    }
    ctx->route = routing.plain;
    execution->slice.events -= cohort->next - start;
    end_parallel_saving(lp, mode, false);
    if (execution->deliveries.messages.count + execution->deliveries.payloads.count == 0)
        return;
    if (mode == MODE_SEQUENTIAL)
        extend_chain(execution, now, ctx->atomic->place);
    finish_deliveries(lp, mode, true);
}

ALWAYS_INLINE void take_parallel_firing(struct lp *lp, enum mode mode, struct routing routing,
                                        const struct event *event, uint64_t last_sent_byte) {
    /* Such an event says that the atomic has given its output, and is left from a spill, a rollback or a second entry
     * of its firing. */
    if (beat_is_for_transitions(order_beat(event->order))) {
        if (firing_is_due(event)) {
            bags_open(&lp->bags, event->tick, event->order);
            bags_enlist(&lp->bags, event_unit(event)->place);
        }
        return;
    }
    const bool leads_cohort = cohort_starts_with(&lp->cohort, &lp->population, event);
    lp->cohort.next += leads_cohort;
    lp->execution.slice.events--;
    struct atomic *atomic = take_firing(lp, event);
    const bool are_plain = atomic && give_output(lp, mode, routing, atomic);
    if (!leads_cohort)
        return;
    if (are_plain) {
        routing.give_plain_outputs(lp, last_sent_byte);
        lp_note(lp, MECHANISM_COHORT);
    }
    cohort_requeue(lp);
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
    transition_parallel(ctx, atomic, kind, bag);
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
    for (; mover < end; mover++) {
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

static NEVER_INLINE void move_evenly_alone(struct lp *lp, size_t most) {
    move(lp, MODE_SEQUENTIAL, true, true, most, 0);
}

static NEVER_INLINE void move_evenly_for_good(struct lp *lp, size_t most, uint64_t last_sent_byte) {
    move(lp, MODE_FINAL, true, true, most, last_sent_byte);
}

static NEVER_INLINE void move_unevenly(struct lp *lp, size_t most, uint64_t last_sent_byte) {
    if (lp->execution.slice.mode == MODE_SEQUENTIAL)
        move(lp, MODE_SEQUENTIAL, false, true, most, 0);
    else if (lp->execution.slice.mode == MODE_FINAL)
        move(lp, MODE_FINAL, false, true, most, last_sent_byte);
    else
        move(lp, MODE_BORDER, false, true, most, last_sent_byte);
}

/* If the round's letters have left the cache, its movers go in batches, whose letters are fetched together. */
static NEVER_INLINE void move_many(struct lp *lp, enum mode mode, uint64_t last_sent_byte) {
    struct bags *bags = &lp->bags;
    const size_t cached = lp_many(lp, LETTERS_THAT_STAY_IN_CACHE);
    const bool fetches = bags->letters.count > cached;
    const size_t most = fetches ? BAGS_FETCHED_TOGETHER : SIZE_MAX;
    size_t first = 0;
    do {
        first = bags->next_mover;
        if (fetches)
            bags_fetch_letters(bags, cached / 4);
        if (mode == MODE_BORDER || bags->spacing.size == 0)
            move_unevenly(lp, most, last_sent_byte);
        else if (mode == MODE_SEQUENTIAL)
            move_evenly_alone(lp, most);
        else
            move_evenly_for_good(lp, most, last_sent_byte);
    } while (bags->next_mover - first >= most && bags_movers_left(bags) > 0);
}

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
    const bool are_many = bags->movers.count >= lp_many(lp, MOVERS_FOR_A_COHORT);
    if (are_many && is_starting)
        cohort_disband(lp);
    if (!bags->is_moving)
        bags_sort_movers(bags);
    if (are_many)
        move_many(lp, mode, last_sent_byte);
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

/* ---- The loop ---- */

/* Which side of the open round's transitions an event lies on; 0 if it belongs to that round. */
ALWAYS_INLINE int compare_with_open_round(const struct bags *bags, enum mode mode, const struct event *event) {
    if (event->tick != bags->tick)
        return event->tick < bags->tick ? -1 : 1;
    if (mode == MODE_SEQUENTIAL)
        return bags->is_moving;
    return COMPARE(order_transition_beat(event->order), bags->beat);
}

ALWAYS_INLINE void run_rounds(struct lp *lp, enum mode mode, struct routing routing) {
    struct event_queue *queue = &lp->pending.queue;
    struct slice *slice = &lp->execution.slice;
    lp->context.route = routing.plain;
    for (const uint64_t last_sent_byte = slice_last_sent_byte(lp); may_go_on(lp, mode, last_sent_byte);) {
        if (bags_are_open(&lp->bags)) {
            const struct event *first =
                mode == MODE_SEQUENTIAL ? event_queue_first_near(queue) : event_queue_first(queue);
            const int side = first ? compare_with_open_round(&lp->bags, mode, first) : 1;
            if (side > 0 && !make_transitions(lp, mode, last_sent_byte))
                return;
            if (side < 0)
                bags_spill(lp);
            if (side != 0)
                continue;
        }
        const struct event *first = event_queue_first_before(queue, &slice->bound);
        if (!first)
            return;
        const struct event event = event_queue_pop(queue, first);
        prefetch_links(lp);
        const bool is_parallel = atomic_of(lp, &event)->is_parallel;
        if (is_parallel && event_is_firing(&event)) {
            take_parallel_firing(lp, mode, routing, &event, last_sent_byte);
            continue;
        }
        /* To fill a bag is free, or a slice of one event might never get past the inputs of an undone transition. */
        slice->events -= !is_parallel;
        execute_event(lp, mode, true, &event);
    }
}

#define COMPILE_MODE(name, mode)                                                                                       \
    static NEVER_INLINE void route_##name(wd_context *ctx, const wd_message *output, wd_time delay) {                  \
        send_output(ctx, mode, false, output, delay);                                                                  \
    }                                                                                                                  \
    static NEVER_INLINE void post_any_##name(wd_context *ctx, const wd_message *output, wd_time delay) {               \
        /* A letter must not overtake an earlier output that waits among the deliveries. */                            \
        if (delay == 0 && lp_of(ctx)->execution.deliveries.messages.count == 0)                                        \
            send_output(ctx, mode, true, output, 0);                                                                   \
        else                                                                                                           \
            route_##name(ctx, output, delay);                                                                          \
    }                                                                                                                  \
    static NEVER_INLINE void post_several_##name(wd_context *ctx, const wd_message *output, wd_time delay) {           \
        if (!post_plain_output(lp_of(ctx), mode, output, delay))                                                       \
            post_any_##name(ctx, output, delay);                                                                       \
    }                                                                                                                  \
    static NEVER_INLINE void post_##name(wd_context *ctx, const wd_message *output, wd_time delay) {                   \
        if (!post_single_output(lp_of(ctx), mode, output, delay))                                                      \
            post_several_##name(ctx, output, delay);                                                                   \
    }                                                                                                                  \
    static void latch_##name(wd_context *ctx, const wd_message *output, wd_time delay) {                               \
        if (!note_for_latches(lp_of(ctx), mode, output, delay))                                                        \
            post_##name(ctx, output, delay);                                                                           \
    }                                                                                                                  \
    static NEVER_INLINE void give_outputs_##name(struct lp *lp, uint64_t last_sent_byte) {                             \
        const struct routing routing = {route_##name, post_##name, latch_##name};                                      \
        if (may_latch(lp, mode))                                                                                       \
            give_plain_outputs(lp, mode, routing, true, last_sent_byte);                                               \
        else                                                                                                           \
            give_plain_outputs(lp, mode, routing, false, last_sent_byte);                                              \
    }                                                                                                                  \
    static NEVER_INLINE void run_rounds_##name(struct lp *lp) {                                                        \
        run_rounds(lp, mode, (struct routing){route_##name, post_##name, latch_##name, give_outputs_##name});          \
    }
COMPILE_MODE(alone, MODE_SEQUENTIAL)
COMPILE_MODE(for_good, MODE_FINAL)
COMPILE_MODE(ahead, MODE_BORDER)

void parallel_run_slice(struct lp *lp) {
    const enum mode mode = lp->execution.slice.mode;
    assert(mode != MODE_SAVING);
    if (mode == MODE_SEQUENTIAL)
        run_rounds_alone(lp);
    else if (mode == MODE_FINAL)
        run_rounds_for_good(lp);
    else
        run_rounds_ahead(lp);
}
