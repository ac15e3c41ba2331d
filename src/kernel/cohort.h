/* In a grid, most of the atomics that move in one round fire next together, and are scheduled in Select order. So one
 * such cohort is kept as a plain list, and only its first member is in the event queue. When that comes up, the others
 * follow for as long as the queue holds nothing earlier. As in the queue, a firing that has since moved is dropped. */
#pragma once

#include "kernel/event.h"
#include "runtime/population.h"
#include "time/beats.h"

#include <assert.h>

struct lp;

struct cohort {
    VECTOR(uint32_t) addresses; /* of Parallel atomics */
    size_t next;
    wd_time tick;
    uint32_t beat;
    wd_time invited_tick; /* since cohort_invite: `tick` if the invited may join, and else -1 */
};

ALWAYS_INLINE size_t cohort_left(const struct cohort *cohort) {
    return cohort->addresses.count - cohort->next;
}

/* The firing of the first member that is left. */
ALWAYS_INLINE struct event cohort_first(const struct cohort *cohort, const struct population *population) {
    struct atomic *atomic = population_at(population, cohort->addresses.items[cohort->next]);
    return (struct event){cohort->tick, order_in_beat(cohort->beat, atomic->place), (char *)atomic + 1};
}

ALWAYS_INLINE bool cohort_starts_with(const struct cohort *cohort, const struct population *population,
                                      const struct event *event) {
    if (event->tick != cohort->tick || cohort_left(cohort) == 0)
        return false;
    const struct event first = cohort_first(cohort, population);
    return first.subject == event->subject && first.order == event->order;
}

/* For an atomic that does not belong to the cohort: queues it, and starts a new cohort with it if the old is tiny. */
void cohort_schedule_apart(struct lp *lp, struct atomic *atomic, wd_time now);

/* Before up to so many atomics are scheduled, in Select order from this address on. */
void cohort_invite(struct cohort *cohort, uint32_t address, size_t most);

ALWAYS_INLINE void cohort_join(struct cohort *cohort, const struct population *population, const struct atomic *atomic,
                               bool joins) {
    assert(cohort->addresses.count < cohort->addresses.capacity && "it was invited");
    cohort->addresses.items[cohort->addresses.count] = population_address_of(population, atomic);
    cohort->addresses.count += joins;
}

/* In place of pending_schedule, for an atomic that was invited. `beat` is that of its next firing. */
ALWAYS_INLINE void cohort_schedule(struct lp *lp, struct cohort *cohort, const struct population *population,
                                   struct atomic *atomic, uint32_t beat, wd_time now) {
    if (atomic->progress.next >= atomic->queued)
        return;
    if (LIKELY(atomic->progress.next == cohort->invited_tick && beat == cohort->beat))
        cohort_join(cohort, population, atomic, true);
    else
        cohort_schedule_apart(lp, atomic, now);
}

/* After some members have fired: queues the first of the others. */
void cohort_requeue(struct lp *lp);
/* Queues all members. This must come before the first one's event is dropped from the queue. */
void cohort_disband(struct lp *lp);

static inline void cohort_forget(struct cohort *cohort) {
    cohort->addresses.count = cohort->next = 0;
}
