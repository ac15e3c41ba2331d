#include "kernel/kernel.h"

enum { LEAST_RECEIVERS = 256, ATOMICS_FOR_A_RECEIVER = 32 };
/* An atomic whose next firing has moved so often with no broadcast is not announced until it broadcasts again. */
enum { MOST_FALSE_ALARMS = 2 };

/* The least delay of its broadcasts; WD_NEVER if it has none. */
static wd_time delay_of_broadcasts(const struct atomic *atomic, size_t least_receivers) {
    wd_time least = WD_NEVER;
    for (uint32_t number = 0; number < atomic->behaviour->interface->outputs.count; number++) {
        const struct port_routes *port = &atomic->routes[number];
        if (!port->is_array && port->singles >= least_receivers)
            least = MIN(least, routes_of_port(port)->delay);
    }
    return least;
}

/* False, with none listed, if there are too many. */
static bool list_beacons(struct lp *lp, bool takes_delayed) {
    struct beacons *beacons = &lp->beacons;
    FOR_EACH_ATOMIC(atomic, &lp->population) {
        const wd_time delay = delay_of_broadcasts(atomic, beacons->least_receivers);
        const bool is_sudden = delay == 0 && lp->routes.least_remote_delay == 0;
        /* The next firing of an atomic under a Select function has no place of its own. */
        if (atomic->group || delay == WD_NEVER || !(is_sudden || takes_delayed))
            continue;
        if (beacons->count == MOST_BEACONS) {
            beacons->count = 0;
            return false;
        }
        beacons->own[beacons->count++] = (struct beacon){atomic, is_sudden};
    }
    return true;
}

void beacons_find(struct lp *lp) {
    const size_t usual = MAX(LEAST_RECEIVERS, lp->options.model->root->atomics / ATOMICS_FOR_A_RECEIVER);
    lp->beacons = (struct beacons){lp_many(lp, usual), .bound = STAMP_NEVER};
    if (lp->routes.least_remote_delay == WD_NEVER || lp->routes.most_singles < lp->beacons.least_receivers)
        return;
    if (!list_beacons(lp, true))
        list_beacons(lp, false);
}

static size_t position_of(const struct beacons *beacons, const struct atomic *atomic) {
    size_t position = 0;
    while (position < beacons->count && beacons->own[position].atomic != atomic)
        position++;
    return position;
}

bool beacons_announce(const struct beacons *beacons, const struct atomic *atomic) {
    const size_t position = position_of(beacons, atomic);
    return position < beacons->count && beacons->own[position].is_sudden;
}

bool beacons_hold_back(const struct beacons *beacons, const struct atomic *atomic) {
    const size_t position = position_of(beacons, atomic);
    return position < beacons->count && beacons->own[position].is_wary;
}

void beacons_note_broadcast(struct lp *lp, const struct atomic *sender) {
    const size_t position = position_of(&lp->beacons, sender);
    if (position == lp->beacons.count)
        return;
    lp->beacons.own[position].has_broadcast = true;
    /* The slice's bound knows nothing of the firing that will follow this one. */
    if (lp->beacons.own[position].is_wary && lp->execution.slice.mode >= MODE_SAVING)
        execution_interrupt(&lp->execution);
}

void beacons_make_wary(struct beacons *beacons, const struct atomic *atomic) {
    const size_t position = position_of(beacons, atomic);
    if (position < beacons->count)
        beacons->own[position].is_wary = true;
}

struct stamp beacons_bound(const struct lp *lp) {
    const struct beacons *beacons = &lp->beacons;
    struct stamp bound = beacons->bound;
    for (const struct beacon *beacon = beacons->own; beacon < beacons->own + beacons->count; beacon++) {
        const struct stamp firing = {beacon->atomic->progress.next, beacon->atomic->progress.next_order};
        if (beacon->is_wary && firing.tick != WD_NEVER && firing.tick >= lp->horizon.tick &&
            stamp_before(&lp->chains, &lp->mattern.gvt, &firing))
            bound = stamp_min(&lp->chains, bound, firing);
    }
    return bound;
}

void beacons_fill_vote(struct beacons *beacons, uint32_t rank, struct vote *vote) {
    vote->broadcasts[0] = vote->broadcasts[1] = (struct broadcast){WD_NEVER};
    for (struct beacon *beacon = beacons->own; beacon < beacons->own + beacons->count; beacon++) {
        const struct broadcast next = {beacon->atomic->progress.next, order_first(beacon->atomic->progress.next_order),
                                       rank};
        if (next.tick != beacon->announced) {
            beacon->false_alarms =
                beacon->has_broadcast ? 0 : (uint8_t)MIN(beacon->false_alarms + 1, MOST_FALSE_ALARMS);
            beacon->announced = next.tick;
            beacon->has_broadcast = false;
        }
        if (beacon->is_sudden && beacon->false_alarms < MOST_FALSE_ALARMS &&
            broadcast_before(next, vote->broadcasts[0]))
            vote->broadcasts[0] = next;
    }
}

void beacons_follow_round(struct lp *lp, const struct vote *total) {
    const struct broadcast first = total->broadcasts[total->broadcasts[0].rank == lp->options.rank];
    lp->beacons.bound = STAMP_NEVER;
    if (first.tick == WD_NEVER)
        return;
    lp->beacons.bound = (struct stamp){first.tick, order_alone(first.place + 1)};
    lp_note(lp, MECHANISM_BEACON);
}
