#include "kernel/kernel.h"

enum {
    LEAST_EVENTS = 48,
    /* Sorting by atomic pays once a few bulky ones have several events. Slim ones are quick in any order, so all must
     * have many. */
    BULKY_ATOMIC_BYTES = 256,
    BULKY_ATOMICS_FOR_AN_EVENT = 4,
    EVENTS_FOR_A_SLIM_ATOMIC = 8,
    /* A longer one gains nothing more, and would delay the rank's other duties. */
    ENOUGH_EVENTS = 1 << 14,
    ENOUGH_EVENTS_FOR_AN_ATOMIC = 32,
    FIRINGS_FOR_AN_EVENT = 8,
    /* Putting an effect back in order costs what several events gain. */
    EVENTS_FOR_AN_EFFECT = 8,
    SLICES_OF_REST = 256,
    TRANSITIONS_TO_MEASURE = 256,
};

/* Nothing interrupts a stride: neither a signal to write a checkpoint, nor another rank that waits for a vote. */
static const double LONGEST_SECONDS = 0.1;

void stride_init(struct lp *lp) {
    /* A Select function and a round join atomics within an instant, and no atomic may run past a stop. */
    if (lp->groups.groups.count == 0 && !lp_has_bags(lp) && !lp->options.model->stops)
        lp->stride.longest = MIN(lp->routes.least_delay, (wd_time)UINT32_MAX);
}

void stride_trim(struct stride *stride) {
    assert(!stride->turn);
    VECTOR_FREE(stride->turns);
    VECTOR_FREE(stride->inputs);
    VECTOR_FREE(stride->by_time);
    roster_free(&stride->roster);
}

size_t stride_bytes(const struct lp *lp) {
    const struct stride *stride = &lp->stride;
    return VECTOR_BYTES(stride->turns) + VECTOR_BYTES(stride->inputs) + VECTOR_BYTES(stride->by_time) +
           roster_bytes(&stride->roster, &lp->population);
}

/* ---- The start ---- */

/* One rank counts a chain as it goes, so no other instant may come between an atomic's firings at one tick. */
static bool is_amid_chain(const struct lp *lp) {
    const struct execution *execution = &lp->execution;
    const uint32_t place = VECTOR_LAST(execution->chain).place;
    return place < lp->population.count &&
           population_find(&lp->population, place)->progress.next == execution->chain_tick;
}

/* With other ranks, the queue must hold nothing but delayed inputs and firings from here on, and no straggler. */
static bool is_allowed(struct lp *lp) {
    const struct slice *slice = &lp->execution.slice;
    if (slice->mode == MODE_SEQUENTIAL)
        return !lp->stride.is_uneven && !is_amid_chain(lp);
    return slice->mode == MODE_FINAL && slice->is_advancing && lp->horizon.lookahead > 0 &&
           event_queue_first(&lp->pending.queue)->tick >= lp->rollback.anti_messages_until;
}

static void measure_pace(struct lp *lp) {
    struct stride *stride = &lp->stride;
    const uint64_t transitions = lp_transitions(lp) - stride->measured_transitions;
    const double seconds = lp->stopwatch.seconds[DOING_EXECUTION] - stride->measured_seconds;
    if (lp->options.forced_many) {
        stride->most_events = SIZE_MAX;
    } else if (transitions >= TRANSITIONS_TO_MEASURE && seconds > 0) {
        stride->most_events = (size_t)MIN((double)transitions * LONGEST_SECONDS / seconds, UINT32_MAX);
        stride->measured_transitions += transitions;
        stride->measured_seconds += seconds;
    }
}

static struct event_prefix find_prefix(struct lp *lp) {
    struct stride *stride = &lp->stride;
    stride->start = event_queue_lower_bound(&lp->pending.queue);
    const wd_time limit = MIN(ticks_add(stride->start, stride->longest), lp->execution.slice.bound.tick);
    const size_t enough = MAX(ENOUGH_EVENTS, ENOUGH_EVENTS_FOR_AN_ATOMIC * lp->population.count);
    return event_queue_measure(&lp->pending.queue, MIN(limit, TICK_TOO_FAR), MIN(enough, stride->most_events / 2));
}

static size_t least_events(const struct lp *lp) {
    const size_t atomics = lp->population.count;
    const bool are_bulky = lp->population.size + lp->context.store.pool.used > BULKY_ATOMIC_BYTES * atomics;
    return lp_many(lp, LEAST_EVENTS +
                           (are_bulky ? atomics / BULKY_ATOMICS_FOR_AN_EVENT : atomics * EVENTS_FOR_A_SLIM_ATOMIC));
}

bool stride_begin(struct lp *lp) {
    struct stride *stride = &lp->stride;
    struct event_queue *queue = &lp->pending.queue;
    const size_t least = least_events(lp);
    /* Where the queue's buckets widen, one stride is short. An ordinary slice would run on far beyond that place. */
    const size_t wanted = stride->was_ample ? 1 : least;
    stride->was_ample = false;
    if (stride->rest > 0) {
        stride->rest--;
        return false;
    }
    measure_pace(lp);
    if (MIN(event_queue_count(queue), stride->most_events / 2) < least || !is_allowed(lp))
        return false;
    struct event_prefix prefix = find_prefix(lp);
    if (prefix.count < wanted) {
        event_queue_first(queue); /* which splits a wide bucket, and so tightens the lower bound */
        prefix = find_prefix(lp);
    }
    if (prefix.count < wanted || prefix.count > stride->most_events)
        return false;

    stride->end = prefix.end;
    stride->was_ample = prefix.count >= 2 * least;
    stride_deal(lp, event_queue_take_before(queue, prefix.end));
    stride->turn = stride->turns.items;
    stride->next_input = stride->inputs.items;
    stride->firings_left = (int64_t)(FIRINGS_FOR_AN_EVENT * prefix.count + lp_many(lp, ENOUGH_EVENTS));
    stride->last_sent_byte = lp->execution.bytes_sent + lp->throttle.byte_window / 2;
    stride->effects_before = lp->effects.made;
    if (lp_is_alone(lp)) {
        stride->idle_outlet = lp->context.outlet;
        lp->context.outlet = NULL;
    }
    lp_note(lp, MECHANISM_STRIDE);
    return true;
}

/* ---- The end ---- */

/* A chain may be broken only if the run is about to end for want of memory. */
bool stride_may_stop(const struct lp *lp) {
    return !lp_is_alone(lp) || !is_amid_chain(lp) || budget_is_exceeded(lp);
}

static void give_up_turns(struct lp *lp) {
    struct stride *stride = &lp->stride;
    struct event_queue *queue = &lp->pending.queue;
    for (const struct stride_input *input = stride->next_input; input < stride->inputs.items + stride->inputs.count;
         input++)
        event_queue_offer(queue, (struct event){stride->start + input->offset, order_delayed(input->message->sender),
                                                (char *)input->message});
    event_queue_merge(queue);
    for (; stride->turn < stride->turns.items + stride->turns.count; stride->turn++)
        stride_end_turn(lp, population_at(&lp->population, stride->turn->address));
    lp_note(lp, MECHANISM_STRIDE_CUT_SHORT);
}

/* The gauge takes the atomic that ran last for a fair sample of the load. */
static struct atomic *fair_sample(const struct lp *lp) {
    const struct stride *stride = &lp->stride;
    const size_t position = hash_step(0, (uint64_t)stride->end) % (stride->inputs.count + stride->turns.count);
    return population_at(&lp->population, position < stride->inputs.count
                                              ? stride->roster.addresses[stride->inputs.items[position].number]
                                              : stride->turns.items[position - stride->inputs.count].address);
}

size_t stride_end(struct lp *lp) {
    struct stride *stride = &lp->stride;
    const size_t events = stride->inputs.count + stride->turns.count;
    const bool is_cut_short = stride->turn < stride->turns.items + stride->turns.count;
    if (is_cut_short)
        give_up_turns(lp);
    if (is_cut_short || (lp->effects.made - stride->effects_before) * EVENTS_FOR_AN_EFFECT > events)
        stride->rest = (uint32_t)lp_many(lp, SLICES_OF_REST);
    stride->is_uneven = is_cut_short && lp_is_alone(lp);
    stride->turn = NULL;
    lp->context.now = stride->past - 1;
    lp->context.atomic = fair_sample(lp);
    return events;
}

void stride_follow_step(struct lp *lp) {
    struct stride *stride = &lp->stride;
    struct stamp bound = halts_bound(lp);
    if (stride->is_uneven) {
        const struct stamp first = pending_first_stamp(lp);
        stride->is_uneven = first.tick < stride->past && stamp_before(&lp->chains, &first, &bound);
        bound = stride->is_uneven ? first : bound;
    }
    effects_commit(lp, &bound);
    if (!stride->is_uneven && stride->idle_outlet) {
        lp->context.outlet = stride->idle_outlet;
        stride->idle_outlet = NULL;
    }
}
