#include "kernel/kernel.h"

enum { MOST_MEMBERS_TO_GIVE_UP = 2 };

void cohort_schedule_apart(struct lp *lp, struct atomic *atomic, wd_time now) {
    struct cohort *cohort = &lp->cohort;
    pending_schedule(&lp->pending, atomic, now);
    if (cohort_left(cohort) > MOST_MEMBERS_TO_GIVE_UP)
        return;
    cohort_disband(lp);
    cohort->tick = cohort->invited_tick = atomic->progress.next;
    cohort->beat = order_beat(atomic->progress.next_order);
    VECTOR_PUSH(cohort->addresses) = population_address_of(&lp->population, atomic);
}

void cohort_invite(struct cohort *cohort, uint32_t address, size_t most) {
    const bool is_open = cohort_left(cohort) > 0 && address > VECTOR_LAST(cohort->addresses);
    cohort->invited_tick = is_open ? cohort->tick : -1;
    VECTOR_RESERVE(cohort->addresses, cohort->addresses.count + most);
}

void cohort_requeue(struct lp *lp) {
    if (cohort_left(&lp->cohort) > 0)
        event_queue_push(&lp->pending.queue, cohort_first(&lp->cohort, &lp->population));
}

/* The first member may then be there twice, and its second entry is dropped when it comes up. */
void cohort_disband(struct lp *lp) {
    struct cohort *cohort = &lp->cohort;
    for (; cohort_left(cohort) > 0; cohort->next++) {
        const struct event event = cohort_first(cohort, &lp->population);
        if (firing_is_due(&event))
            pending_schedule(&lp->pending, event_unit(&event), lp->context.now);
    }
    cohort_forget(cohort);
}
