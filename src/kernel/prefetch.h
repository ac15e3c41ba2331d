/* Fetches into the cache what the next few events will touch. In a large model, waiting for memory would otherwise take
 * longer than the transitions do. */
#pragma once

#include "kernel/kernel.h"

/* A Parallel transition can be so short that this many pass while memory answers. */
enum { AHEAD_IN_A_LIST = 32 };
enum { ROUTES_THAT_STAY_IN_CACHE = 16 << 10, ATOMICS_THAT_STAY_IN_CACHE = 1 << 20 };
/* The loops over latches have no mispredictions, so the processor looks far enough ahead to hide its outer cache. */
enum { LATCHED_ATOMICS_IN_CACHE = 4 << 20 };
/* A message points to its receiver, and that to its routes and containers. Each link must be in the cache before the
 * next can be asked for, so each is fetched this many events ahead. */
enum { AHEAD_FOR_SUBJECT = 12, AHEAD_FOR_ATOMIC = 8, AHEAD_FOR_BLOCKS = 4, AHEAD_FOR_ITEMS = 2 };
enum { PREFETCH_ROUTES = 1, PREFETCH_RECEIVERS = 2, PREFETCH_CONTAINERS = 4, PREFETCH_LINKS = 8 };

ALWAYS_INLINE const struct atomic *atomic_of(const struct lp *lp, const struct event *event) {
    return event_is_firing(event) ? event_unit(event) : population_at(&lp->population, event_message(event)->receiver);
}

/* GCC drops the call of a function that only prefetches, unless it is inlined. */
ALWAYS_INLINE void prefetch_receivers(const struct lp *lp, const struct atomic *unit) {
    if (!unit->routes)
        return;
    const struct route *route = routes_of_port(unit->routes);
    for (const struct route *end = route + unit->routes->neighbours; route < end; route++) {
        /* The first atomic stands in for one on another rank, since a branch would often be mispredicted. */
        const uint32_t address = route_address(route, &lp->population, unit->place);
        population_prefetch(&lp->population, population_at(&lp->population, address & ((address >> 31) - 1)));
    }
}

/* A delivery from another rank seldom leads to an output at once. It fetches what is at hand, to spare a branch. */
ALWAYS_INLINE void prefetch_routes(const struct lp *lp, const struct event *event) {
    const bool is_delivery = !event_is_firing(event) && (event->order & ORDER_FIRING);
    const uintptr_t routes = (uintptr_t)atomic_of(lp, event)->routes;
    const uintptr_t start = is_delivery ? (uintptr_t)lp : routes;
    /* They may be NULL, which pointers cannot be counted from. */
    // NOLINTBEGIN(performance-no-int-to-ptr)
    __builtin_prefetch((const void *)start);
    __builtin_prefetch((const void *)(start + lp->routes.last_prefetched / 2));
    __builtin_prefetch((const void *)(start + lp->routes.last_prefetched));
    // NOLINTEND(performance-no-int-to-ptr)
}

/* What is worth fetching depends on the model's size, and is settled once for each slice. */
static inline unsigned prefetch_plan(const struct lp *lp) {
    unsigned plan = 0;
    if (lp->routes.memory.used > ROUTES_THAT_STAY_IN_CACHE)
        plan |= PREFETCH_ROUTES;
    if (lp->routes.has_neighbours && lp->population.size > ATOMICS_THAT_STAY_IN_CACHE)
        plan |= PREFETCH_RECEIVERS;
    if (lp->context.store.taken > 0)
        plan |= PREFETCH_CONTAINERS;
    if (lp_has_bags(lp) && lp->population.size > ATOMICS_THAT_STAY_IN_CACHE)
        plan |= PREFETCH_LINKS;
    return plan;
}

ALWAYS_INLINE void prefetch_ahead(const struct lp *lp) {
    const struct event *head = lp->pending.queue.head;
    const ptrdiff_t left = lp->pending.queue.tail - head;
    if (UNLIKELY(left <= AHEAD_FOR_ATOMIC))
        return;
    __builtin_prefetch(head[MIN(AHEAD_FOR_SUBJECT, left - 1)].subject);
    population_prefetch(&lp->population, atomic_of(lp, &head[AHEAD_FOR_ATOMIC]));
    const unsigned plan = lp->execution.prefetch_plan;
    if (plan == 0)
        return;
    if (plan & PREFETCH_ROUTES)
        prefetch_routes(lp, &head[AHEAD_FOR_BLOCKS]);
    if ((plan & PREFETCH_RECEIVERS) && event_is_firing(&head[AHEAD_FOR_ITEMS]))
        prefetch_receivers(lp, event_unit(&head[AHEAD_FOR_ITEMS]));
    if (!(plan & PREFETCH_CONTAINERS))
        return;
    __builtin_prefetch(atomic_of(lp, &head[AHEAD_FOR_BLOCKS])->blocks);
    const struct blocks *blocks = atomic_of(lp, &head[AHEAD_FOR_ITEMS])->blocks;
    if (blocks)
        __builtin_prefetch(blocks->slots[0].data);
}

/* For a model with Parallel atomics: where the bags of an event's atomic and of its receivers start. */
ALWAYS_INLINE void prefetch_links(const struct lp *lp) {
    const struct event *head = lp->pending.queue.head;
    if (!(lp->execution.prefetch_plan & PREFETCH_LINKS) || lp->pending.queue.tail - head <= AHEAD_FOR_ATOMIC)
        return;
    const struct atomic *atomic = atomic_of(lp, &head[AHEAD_FOR_ITEMS]);
    __builtin_prefetch(&lp->bags.newest[atomic->place]);
    if (!(lp->execution.prefetch_plan & PREFETCH_RECEIVERS) || !event_is_firing(&head[AHEAD_FOR_ITEMS]) ||
        !atomic->routes)
        return;
    const struct route *route = routes_of_port(atomic->routes);
    for (const struct route *end = route + atomic->routes->neighbours; route < end; route++)
        __builtin_prefetch(&lp->bags.newest[atomic->place + route->place]);
}
