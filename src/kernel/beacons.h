/* A beacon is an atomic, such as a clock, whose output reaches a large part of the model with no delay. A rank that ran
 * past its firing would have to undo nearly all that it did. So each round announces such firings, and the
 * other ranks stop there until they have its messages. This only saves work: results do not depend on it. */
#pragma once

#include "gvt/vote.h"
#include "runtime/atomic.h"

struct lp;

struct beacon {
    const struct atomic *atomic;
    wd_time announced;    /* its next firing, at the last vote */
    bool has_broadcast;   /* since that was new */
    uint8_t false_alarms; /* in a row */
};

/* A rank with more has none. Broadcasts are then the model's ordinary work, and to wait for each would serialise it. */
enum { MOST_BEACONS = 8 };

struct beacons {
    size_t least_receivers;
    size_t count;
    struct beacon own[MOST_BEACONS];
    struct stamp bound; /* past the first firing that another rank has announced, and all that it wakes */
};

/* Once the routes are built. */
void beacons_find(struct lp *lp);
bool beacons_include(const struct beacons *beacons, const struct atomic *atomic);
/* For each output with at least `least_receivers`. */
void beacons_note_broadcast(struct beacons *beacons, const struct atomic *sender);
void beacons_fill_vote(struct beacons *beacons, uint32_t rank, struct vote *vote);
void beacons_follow_round(struct lp *lp, const struct vote *total);
