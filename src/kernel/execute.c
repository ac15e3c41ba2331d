/* The event path: firings, outputs and deliveries. */
#include "kernel/rollback.h"
#include "runtime/transition.h"

/* The kind of a waiting delivery that shares the data of the one before it. */
enum { DELIVERY_REPEATS = UINT8_MAX };
enum { ROUTES_THAT_STAY_IN_CACHE = 16 << 10, ATOMICS_THAT_STAY_IN_CACHE = 1 << 20, MOST_DELIVERIES_TO_PREFETCH = 1024 };
/* How many events ahead each link is fetched, from a message to its receiver to its routes and first container. */
enum { AHEAD_FOR_SUBJECT = 12, AHEAD_FOR_ATOMIC = 8, AHEAD_FOR_BLOCKS = 4, AHEAD_FOR_ITEMS = 2 };

/* Applies the stamp rule after a transition. `was` is the unit's next firing before it, or -1 if it has just fired.
 * Returns whether that firing has moved. */
ALWAYS_INLINE bool restamp(struct lp *lp, enum mode mode, struct atomic *unit, struct atomic *atomic, wd_time was) {
    const wd_time now = lp->context.now;
    if (UNLIKELY(unit != atomic))
        select_groups_update(&lp->groups, atomic);
    if (unit->progress.next == was)
        return false;
    if (mode != MODE_SEQUENTIAL)
        unit->progress.next_order = unit->progress.next == now ? chains_wake(&lp->chains, now, lp->order, unit->place)
                                                               : order_alone(unit->place);
    return true;
}

/* Returns the receiver's unit if its next firing has moved and must be queued; or else NULL. */
ALWAYS_INLINE struct atomic *deliver(struct lp *lp, enum mode mode, struct atomic *atomic,
                                     const struct message *message, const void *data) {
    struct atomic *unit = unit_of(&lp->groups, atomic);
    if (mode != MODE_SEQUENTIAL) {
        lp->serial = message->serial;
        const struct stamp stamp = lp_stamp(lp);
        if (!lp->is_advancing && history_reaches(lp, unit, &stamp) && !rollback_admit(lp, atomic, message, data))
            return NULL;
    }
    if (mode == MODE_SAVING)
        history_open(lp, unit, atomic, message, data);
    else if (mode == MODE_FINAL)
        history_pass(lp, atomic, message, data);
    lp->counts.external++;
    const wd_time was = unit->progress.next;
    const wd_message input = {message->port, message->slot, data, message->size};
    transition_external(&lp->context, atomic, &input, message->sender);
    if (mode == MODE_SAVING)
        history_close(lp);
    return restamp(lp, mode, unit, atomic, was) ? unit : NULL;
}

/* Sends an output along one path. The arguments are scalars since a struct that is built and then copied stalls. */
ALWAYS_INLINE void send(struct lp *lp, enum mode mode, const wd_message *output, wd_time tick, uint32_t place,
                        uint16_t port, uint32_t slot, bool *is_staged) {
    struct atomic *sender = lp->context.atomic;
    const bool delayed = tick != lp->context.now;
    const uint64_t order = delayed ? order_delayed(sender->place) : lp->order;
    const uint64_t serial = delayed ? sender->progress.sent++ : ++lp->last_delivery_serial;
    const uint32_t id = mode == MODE_SEQUENTIAL ? 0 : lp->next_id++;
    const uint32_t address = population_address(&lp->population, place);
    const size_t size = output->size;
    if (mode == MODE_SAVING)
        *(struct undo_send *)undo_log_extend(&lp->log, sizeof(struct undo_send)) =
            (struct undo_send){tick, serial, id, place, .kind = UNDO_SEND};
    lp->bytes_sent += sizeof(struct item) + size;

    struct message *message = NULL;
    bool repeats = false;
    const bool remote = mode != MODE_SEQUENTIAL && (address & ADDRESS_REMOTE);
    if (remote) {
        message = channels_add(&lp->channels, address & ~ADDRESS_REMOTE, tick, order, size);
        lp->counts.remote_messages++;
    } else if (delayed) {
        message = pool_take(&lp->messages, sizeof *message + size);
    } else {
        if (lp->deliveries.count < MOST_DELIVERIES_TO_PREFETCH * sizeof *message)
            population_prefetch(&lp->population, population_at(&lp->population, address));
        repeats = *is_staged;
        *is_staged = true;
        message = bytes_extend(&lp->deliveries, sizeof *message + (repeats ? 0 : ROUND_UP(size, ATOMIC_ALIGNMENT)));
    }
    message->serial = serial;
    message->id = id;
    message->port = port;
    message->kind = repeats ? DELIVERY_REPEATS : ITEM_MESSAGE;
    message->colour = remote ? mattern_send(&lp->mattern, &(struct stamp){tick, order, serial}) : 0;
    message->receiver = remote ? place : address;
    message->sender = sender->place;
    message->slot = slot;
    message->size = (uint32_t)size;
    copy_short(message + 1, output->data, repeats ? 0 : size);
    if (!remote && delayed)
        event_queue_push(&lp->queue, (struct event){tick, order, (char *)message});
}

ALWAYS_INLINE void route(wd_context *ctx, enum mode mode, const wd_message *output, wd_time delay) {
    struct lp *lp = lp_of(ctx);
    const struct atomic *sender = ctx->atomic;
    const struct port_routes *port = &sender->routes[output->port];
    bool is_staged = false;
    if (port->singles == 0 && port->ranged == 1) {
        const struct route *path = routes_of_port(port);
        const uint32_t steps = output->index - path->first_slot;
        if (UNLIKELY(steps >= path->slots)) {
            routes_require_exit(ctx, output);
            return;
        }
        send(lp, mode, output, context_arrival(ctx, delay, path->delay), path->place + steps * path->place_step,
             path->port, path->slot + steps * path->slot_step, &is_staged);
        return;
    }
    const struct route_span span = routes_find(&lp->routes, sender, output);
    if (UNLIKELY(span.first == span.end) && (output->index != 0 || port->is_array))
        routes_require_exit(ctx, output);
    VECTOR_RESERVE(lp->deliveries, lp->deliveries.count + (size_t)(span.end - span.first + 1) * sizeof(struct message));
    for (const struct route *path = span.first; path < span.end; path++)
        send(lp, mode, output, context_arrival(ctx, delay, path->delay), sender->place + path->place, path->port,
             path->slot, &is_staged);
}

/* NULL after the last. */
ALWAYS_INLINE const struct message *next_delivery(struct lp *lp) {
    if (lp->delivered == lp->deliveries.count) {
        lp->deliveries.count = lp->delivered = 0;
        return NULL;
    }
    const struct message *message = (const struct message *)(lp->deliveries.items + lp->delivered);
    const bool repeats = message->kind == DELIVERY_REPEATS;
    lp->delivered_data = repeats ? lp->delivered_data : message + 1;
    lp->delivered += repeats ? sizeof *message : ROUND_UP(message_bytes(message), ATOMIC_ALIGNMENT);
    return message;
}

/* Alone, firings come in order, so one chain follows them all. */
ALWAYS_INLINE uint64_t extend_chain(struct lp *lp, uint32_t place) {
    struct chain_step *steps = lp->chain.items;
    if (lp->chain_tick != lp->context.now) {
        lp->chain_tick = lp->context.now;
        lp->chain.count = 2;
        steps[1] = (struct chain_step){place, 1};
        return 1;
    }
    size_t last = lp->chain.count - 1;
    while (steps[last].place < place)
        last--;
    const struct chain_step step = {place, steps[last].length + 1};
    lp->chain.count = last + (steps[last].place != place);
    VECTOR_PUSH(lp->chain) = step;
    return step.length;
}

static COLD void note_long_chain(struct lp *lp, struct atomic *unit, struct atomic *atomic, uint64_t length) {
    wd_context *ctx = &lp->context;
    lp->counts.longest_chain = MIN(MAX(lp->counts.longest_chain, length), lp->deep_chain - 1);
    if (length > lp->options.max_chain) {
        ctx->atomic = population_find(&lp->population, unit->place);
        lp_emit(ctx, EFFECT_CHAIN_LIMIT, NULL, 0);
        longjmp(ctx->escape, 1);
    }
    ctx->atomic = atomic;
    if (atomic && length >= lp->deep_chain)
        lp_emit(ctx, EFFECT_DEEP_FIRING, NULL, 0);
}

ALWAYS_INLINE void fire(struct lp *lp, enum mode mode, struct atomic *unit, bool follows_input) {
    wd_context *ctx = &lp->context;
    lp->order = unit->progress.next_order;
    const uint64_t length =
        mode == MODE_SEQUENTIAL ? extend_chain(lp, unit->place) : chains_length(&lp->chains, lp->order);
    struct atomic *atomic = unit;
    struct selection selection = {0};
    if (UNLIKELY(unit->group)) {
        selection = select_groups_select(&lp->groups, unit);
        atomic = population_find(&lp->population, selection.place);
    }
    lp->serial = lp->last_delivery_serial = 0;
    if (mode == MODE_SAVING && !(follows_input && history_join(lp, unit)))
        history_open(lp, unit, atomic, NULL, NULL);
    else if (mode == MODE_FINAL)
        history_pass(lp, atomic, NULL, NULL);
    lp->counts.internal++;
    if (UNLIKELY(length > lp->counts.longest_chain))
        note_long_chain(lp, unit, selection.mistaken ? NULL : atomic, length);
    if (UNLIKELY(selection.mistaken)) {
        ctx->atomic = population_find(&lp->population, unit->place);
        context_fail_select(ctx, selection.mistaken, selection.place, selection.child);
    }
    transition_output(ctx, atomic);
    transition_internal(ctx, atomic);
    restamp(lp, mode, unit, atomic, -1);
    lp_schedule(lp, unit, ctx->now);
    if (mode == MODE_SAVING)
        history_close(lp);
    /* Deliveries count towards the slice, or wide fan-out would overrun every limit. */
    lp->events_left -= MIN(lp->events_left, lp->last_delivery_serial);
    if (lp->deliveries.count == 0)
        return;
    if (UNLIKELY(lp->last_delivery_serial > MOST_DELIVERIES_TO_PREFETCH))
        event_queue_expect(&lp->queue, lp->last_delivery_serial);
    for (const struct message *message = NULL; (message = next_delivery(lp));) {
        struct atomic *receiver = population_at(&lp->population, message->receiver);
        if (receiver->blocks)
            prefetch_start(receiver->blocks);
        struct atomic *moved = deliver(lp, mode, receiver, message, lp->delivered_data);
        if (moved)
            lp_schedule(lp, moved, ctx->now);
    }
}

ALWAYS_INLINE bool is_tracked(const struct atomic *unit, const struct event *event) {
    return event->tick == unit->queued && event->order == order_alone(unit->place);
}

ALWAYS_INLINE bool is_due(const struct atomic *unit, const struct event *event) {
    return unit->progress.next == event->tick && unit->progress.next_order == event->order;
}

ALWAYS_INLINE const struct atomic *atomic_of(const struct lp *lp, const struct event *event) {
    return event_is_firing(event) ? event_unit(event) : population_at(&lp->population, event_message(event)->receiver);
}

/* GCC drops the call of a function that only prefetches, unless it is inlined. */
ALWAYS_INLINE void prefetch_receivers(const struct lp *lp, const struct atomic *unit) {
    if (!unit->routes)
        return;
    const struct route *route = routes_of_port(unit->routes);
    for (const struct route *end = route + unit->routes->neighbours; route < end; route++) {
        const struct atomic *receiver = population_find(&lp->population, unit->place + route->place);
        if (receiver)
            population_prefetch(&lp->population, receiver);
    }
}

ALWAYS_INLINE void prefetch_ahead(const struct lp *lp) {
    const struct event *head = lp->queue.head;
    const ptrdiff_t left = lp->queue.tail - head;
    if (UNLIKELY(left <= AHEAD_FOR_ATOMIC))
        return;
    __builtin_prefetch(head[MIN(AHEAD_FOR_SUBJECT, left - 1)].subject);
    population_prefetch(&lp->population, atomic_of(lp, &head[AHEAD_FOR_ATOMIC]));
    if (lp->routes.memory.used > ROUTES_THAT_STAY_IN_CACHE)
        prefetch_start(atomic_of(lp, &head[AHEAD_FOR_BLOCKS])->routes);
    if (lp->routes.has_neighbours && lp->population.size > ATOMICS_THAT_STAY_IN_CACHE &&
        event_is_firing(&head[AHEAD_FOR_ITEMS]))
        prefetch_receivers(lp, event_unit(&head[AHEAD_FOR_ITEMS]));
    if (lp->context.store.taken == 0)
        return;
    __builtin_prefetch(atomic_of(lp, &head[AHEAD_FOR_BLOCKS])->blocks);
    const struct blocks *blocks = atomic_of(lp, &head[AHEAD_FOR_ITEMS])->blocks;
    if (blocks)
        __builtin_prefetch(blocks->slots[0].data);
}

/* These two take an event that has come up, and return the unit that fires now, or NULL. */
ALWAYS_INLINE struct atomic *take_firing(struct lp *lp, const struct event *event) {
    struct atomic *unit = event_unit(event);
    const bool tracked = is_tracked(unit, event);
    if (event->tick != lp->context.now || tracked)
        prefetch_ahead(lp);
    if (tracked)
        unit->queued = WD_NEVER;
    if (LIKELY(is_due(unit, event))) {
        lp->context.now = event->tick;
        return unit;
    }
    if (tracked)
        lp_schedule(lp, unit, event->tick);
    return NULL;
}

ALWAYS_INLINE struct atomic *take_message(struct lp *lp, enum mode mode, const struct event *event) {
    prefetch_ahead(lp);
    struct message *message = lp->held = event_message(event);
    struct atomic *receiver = population_at(&lp->population, message->receiver);
    struct atomic *moved = NULL;
    if (mode == MODE_SEQUENTIAL || !rollback_concerns(receiver) ||
        !rollback_absorb(lp, &(struct event){event->tick, event->order, event->subject})) {
        lp->context.now = event->tick;
        lp->order = event->order;
        moved = deliver(lp, mode, receiver, message, message + 1);
    }
    lp->held = NULL;
    lp_free_message(lp, message);
    if (!moved)
        return NULL;
    /* A firing that is next anyway skips the queue. */
    if (moved->progress.next == event->tick && event->tick < lp->bound.tick && lp->events_left > 0 &&
        event_queue_is_clear_through(&lp->queue, event->tick)) {
        lp->events_left--;
        return moved;
    }
    lp_schedule(lp, moved, event->tick);
    return NULL;
}

ALWAYS_INLINE void run_slice(struct lp *lp, enum mode mode) {
    while (lp->events_left > 0 && (mode == MODE_SAVING ? lp_bytes_spent(lp) : lp->bytes_sent) < lp->byte_limit) {
        const struct event *first = event_queue_first_before(&lp->queue, &lp->bound);
        if (!first)
            return;
        const struct event event = event_queue_pop(&lp->queue, first);
        lp->events_left--;
        struct atomic *unit = event_is_firing(&event) ? take_firing(lp, &event) : take_message(lp, mode, &event);
        if (unit)
            fire(lp, mode, unit, !event_is_firing(&event));
    }
}

#define COMPILE_MODE(name, mode)                                                                                       \
    static void route_##name(wd_context *ctx, const wd_message *output, wd_time delay) {                               \
        route(ctx, mode, output, delay);                                                                               \
    }                                                                                                                  \
    static NEVER_INLINE void run_##name(struct lp *lp) {                                                               \
        lp->context.route = route_##name;                                                                              \
        run_slice(lp, mode);                                                                                           \
    }
COMPILE_MODE(sequential, MODE_SEQUENTIAL)
COMPILE_MODE(final, MODE_FINAL)
COMPILE_MODE(saving, MODE_SAVING)

/* The atomic stays as the failure left it, out of reach behind the halt, until a rollback or the end of the run. */
static COLD void abandon_transition(struct lp *lp) {
    wd_context *ctx = &lp->context;
    block_store_end_transition(&ctx->store);
    struct progress *unit = &unit_of(&lp->groups, ctx->atomic)->progress;
    unit->last = MAX(unit->last, ctx->now);
    unit->next = WD_NEVER;
    if (ctx->undo)
        history_close(lp);
    lp_halt(lp, OBSTACLE_ERROR, stamp_after(lp_stamp(lp)));
    for (const struct message *message = NULL; (message = next_delivery(lp));)
        lp_enqueue(lp, &lp->queue, ctx->now, lp->order, *message, lp->delivered_data);
    if (lp->held)
        lp_free_message(lp, lp->held);
    lp->held = NULL;
}

size_t lp_execute(struct lp *lp, enum mode mode, struct stamp bound, size_t events, uint64_t byte_limit) {
    lp->bound = bound;
    lp->events_left = events;
    /* Without saving, containers hold no more than the model needs, and only what is sent can pile up. */
    lp->byte_limit = mode == MODE_SAVING ? byte_limit : byte_limit - (lp_bytes_spent(lp) - lp->bytes_sent);
    lp->context.undo = mode == MODE_SAVING ? &lp->log : NULL;
    if (setjmp(lp->context.escape))
        abandon_transition(lp);
    else if (mode == MODE_SEQUENTIAL)
        run_sequential(lp);
    else if (mode == MODE_FINAL)
        run_final(lp);
    else
        run_saving(lp);
    lp->context.phase = PHASE_NONE;
    return events - lp->events_left;
}

static bool is_event_alive(void *argument, const struct event *event) {
    struct lp *lp = argument;
    if (event_is_firing(event)) {
        struct atomic *unit = event_unit(event);
        if (is_tracked(unit, event) && unit->progress.next == WD_NEVER)
            unit->queued = WD_NEVER;
        return is_tracked(unit, event) || is_due(unit, event);
    }
    struct message *message = event_message(event);
    if ((message->kind != ITEM_ANTI_MESSAGE && lp->tombstones.count == 0) || !rollback_is_void(lp, event))
        return true;
    lp_free_message(lp, message);
    return false;
}

wd_time lp_next_tick(struct lp *lp) {
    for (const struct event *first = NULL; (first = event_queue_first(&lp->queue));) {
        if (event_is_firing(first) ? is_due(event_unit(first), first) : is_event_alive(lp, first))
            return first->tick;
        const struct event event = event_queue_pop(&lp->queue, first);
        if (event_is_firing(&event) && is_tracked(event_unit(&event), &event)) {
            event_unit(&event)->queued = WD_NEVER;
            lp_schedule(lp, event_unit(&event), event.tick);
        }
    }
    return WD_NEVER;
}

static bool is_effect_alive(void *lp, const struct event *event) {
    if (event_message(event)->port != EFFECT_UNDONE)
        return true;
    lp_free_message(lp, event_message(event));
    return false;
}

void lp_purge(struct lp *lp) {
    event_queue_filter(&lp->queue, is_event_alive, lp);
    event_queue_filter(&lp->effects, is_effect_alive, lp);
    lp->garbage = 0;
}
