#include "kernel/parallel.h"

#include "kernel/moves.h"

#include <warpdevs/lattice.h>

typedef void route_function(wd_context *ctx, const wd_message *output, wd_time delay);

/* What the outputs of a cohort become, where they can. */
enum mail { MAIL_LETTERS, MAIL_LATCHES, MAIL_POSTCARDS };

/* Each mode's ways of sending. All but the first may fill bags themselves. */
struct routing {
    route_function *plain, *posting, *latching, *posting_cards;
    void (*give_plain_outputs)(struct lp *lp, uint64_t last_sent_byte);
};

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
ALWAYS_INLINE void await_transition(struct lp *lp, bool is_dense, struct atomic *atomic, uint64_t transitions) {
    if (is_dense)
        lp->bags.marks[atomic->place] = true;
    else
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

/* After transition_begin or transition_enter. */
ALWAYS_INLINE void run_output_function(struct lp *lp, struct atomic *atomic) {
    transition_run_output(&lp->context, atomic);
    context_set_phase(&lp->context, PHASE_NONE);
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
    execution->outputs++;
    await_transition(lp, false, atomic, order_of_beat(lp->bags.beat));
    transition_begin(ctx, atomic, PHASE_OUTPUT);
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

/* The position in the cohort after those of its next so many members whose firings lie before the order. */
ALWAYS_INLINE size_t end_of_members(const struct lp *lp, size_t most, uint32_t beat, uint64_t end_order) {
    size_t low = lp->cohort.next;
    size_t high = low + most;
    /* Mostly all do, so the search starts with the last. */
    for (size_t probe = high - 1; low < high; probe = low + (high - low) / 2) {
        if (order_in_beat(beat, population_at(&lp->population, lp->cohort.addresses.items[probe])->place) < end_order)
            low = probe + 1;
        else
            high = probe;
    }
    return low;
}

/* After an output of the cohort's: those of further members, until one leaves deliveries or another event is due.
 * `mail` and `is_dense` are constants. */
ALWAYS_INLINE void give_plain_outputs(struct lp *lp, enum mode mode, struct routing routing, enum mail mail,
                                      bool is_dense, uint64_t last_sent_byte) {
    wd_context *ctx = &lp->context;
    struct execution *execution = &lp->execution;
    struct cohort *cohort = &lp->cohort;
    const wd_time now = cohort->tick;
    const struct event *first = event_queue_first_near(&lp->pending.queue);
    uint64_t end_order = order_up_to(UINT64_MAX, now, execution->slice.bound.tick, execution->slice.bound.order);
    if (first)
        end_order = order_up_to(end_order, now, first->tick, first->order);
    const size_t start = cohort->next;
    const uint32_t beat = mode == MODE_SEQUENTIAL ? 0 : cohort->beat;
    const size_t end = end_of_members(lp, MIN(cohort_left(cohort), execution->slice.events), beat, end_order);
    const uint64_t transitions = order_of_beat(lp->bags.beat);
    const uint32_t *const members = cohort->addresses.items;
    const size_t cached = mail == MAIL_LATCHES && is_dense ? LATCHED_ATOMICS_IN_CACHE : ATOMICS_THAT_STAY_IN_CACHE;
    const bool prefetches = lp->population.size > cached && cohort->addresses.count > AHEAD_IN_A_LIST;
    const size_t last_to_prefetch = prefetches ? cohort->addresses.count - AHEAD_IN_A_LIST : 0;
    ctx->route = mail == MAIL_LATCHES     ? routing.latching
                 : mail == MAIL_POSTCARDS ? routing.posting_cards
                                          : routing.posting;
    lp->bags.has_marked_movers |= is_dense;
    if (mail == MAIL_POSTCARDS)
        postcards_begin(lp);
    for (size_t next = start; next < end && (mode == MODE_SEQUENTIAL || execution->bytes_sent < last_sent_byte);) {
        const uint32_t *member = &members[next];
        struct atomic *atomic = population_at(&lp->population, *member);
        const uint64_t order = order_in_beat(beat, atomic->place);
        if (next < last_to_prefetch && mail == MAIL_POSTCARDS)
            population_prefetch_head(population_at(&lp->population, member[AHEAD_IN_A_LIST]));
        else if (next < last_to_prefetch)
            population_prefetch(&lp->population, population_at(&lp->population, member[AHEAD_IN_A_LIST]));
        cohort->next = ++next;
        if (UNLIKELY(atomic->progress.next != now || atomic->progress.next_order != order))
            continue;
        if (mode != MODE_SEQUENTIAL) {
            execution->order = lp->bags.latest_order = order;
            execution->serial = execution->deliveries.last_serial = 0;
            execution->outputs++;
            begin_parallel_saving(lp, mode, atomic);
        }
        await_transition(lp, is_dense, atomic, transitions);
        if (mail == MAIL_LATCHES && note_promised_output(lp, mode, atomic))
            continue;
        transition_enter(ctx, atomic, PHASE_OUTPUT);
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
    static void post_card_##name(wd_context *ctx, const wd_message *output, wd_time delay) {                           \
        if (!postcards_post(lp_of(ctx), output, delay))                                                                \
            post_##name(ctx, output, delay);                                                                           \
    }                                                                                                                  \
    static NEVER_INLINE void give_outputs_##name(struct lp *lp, uint64_t last_sent_byte) {                             \
        const struct routing routing = {route_##name, post_##name, latch_##name, post_card_##name};                    \
        const bool is_dense =                                                                                          \
            (mode) == MODE_SEQUENTIAL && bags_are_worth_marking(&lp->bags, lp->cohort.addresses.count);                \
        if (may_latch(lp, mode) && is_dense)                                                                           \
            give_plain_outputs(lp, mode, routing, MAIL_LATCHES, true, last_sent_byte);                                 \
        else if (may_latch(lp, mode))                                                                                  \
            give_plain_outputs(lp, mode, routing, MAIL_LATCHES, false, last_sent_byte);                                \
        else if (is_dense && postcards_are_possible(lp))                                                               \
            give_plain_outputs(lp, mode, routing, MAIL_POSTCARDS, true, last_sent_byte);                               \
        else                                                                                                           \
            give_plain_outputs(lp, mode, routing, MAIL_LETTERS, false, last_sent_byte);                                \
    }                                                                                                                  \
    static NEVER_INLINE void run_rounds_##name(struct lp *lp) {                                                        \
        run_rounds(lp, mode, (struct routing){route_##name, post_##name, latch_##name, NULL, give_outputs_##name});    \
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
