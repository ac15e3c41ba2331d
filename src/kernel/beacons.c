#include "kernel/kernel.h"

enum { LEAST_RECEIVERS = 256, ATOMICS_FOR_A_RECEIVER = 32 };
/* An atomic whose next firing has moved so often with no broadcast is not announced until it broadcasts again. */
enum { MOST_FALSE_ALARMS = 2 };

static bool can_broadcast(const struct atomic *atomic, size_t least_receivers) {
    for (uint32_t number = 0; number < atomic->behaviour->interface->outputs.count; number++) {
        const struct port_routes *port = &atomic->routes[number];
        if (!port->is_array && port->singles >= least_receivers && routes_of_port(port)->delay == 0)
            return true;
    }
    return false;
}

void beacons_find(struct lp *lp) {
    struct beacons *beacons = &lp->beacons;
    const size_t usual = MAX(LEAST_RECEIVERS, lp->options.model->root->atomics / ATOMICS_FOR_A_RECEIVER);
    *beacons = (struct beacons){lp_many(lp, usual), .bound = STAMP_NEVER};
    if (lp->routes.least_remote_delay > 0 || lp->routes.most_singles < beacons->least_receivers)
        return;
    FOR_EACH_ATOMIC(atomic, &lp->population) {
        /* The next firing of an atomic under a Select function has no place of its own. */
        if (atomic->group || !can_broadcast(atomic, beacons->least_receivers))
            continue;
        if (beacons->count == MOST_BEACONS) {
            beacons->count = 0;
            return;
        }
        beacons->own[beacons->count++] = (struct beacon){atomic};
    }
}

static size_t position_of(const struct beacons *beacons, const struct atomic *atomic) {
    size_t position = 0;
    while (position < beacons->count && beacons->own[position].atomic != atomic)
        position++;
    return position;
}

bool beacons_include(const struct beacons *beacons, const struct atomic *atomic) {
    return position_of(beacons, atomic) < beacons->count;
}

void beacons_note_broadcast(struct beacons *beacons, const struct atomic *sender) {
    const size_t position = position_of(beacons, sender);
    if (position < beacons->count)
        beacons->own[position].has_broadcast = true;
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
        if (beacon->false_alarms < MOST_FALSE_ALARMS && broadcast_before(next, vote->broadcasts[0]))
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
