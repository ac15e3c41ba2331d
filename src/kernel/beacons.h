/* A beacon is an atomic, such as a clock, whose output reaches a large part of the model. With no delay, a rank that
 * ran past its firing would have to undo nearly all that it did. So each round announces such firings, and the other
 * ranks stop there until they have its messages.
 *
 * A beacon may also hear from other ranks, as a controller does that gathers its agents' answers. Its own rank must
 * then not run ahead to the next broadcast either, whether that has a delay or not.
 *
 * All this only saves work: results do not depend on it. */
#pragma once

#include "gvt/vote.h"
#include "runtime/atomic.h"

struct lp;

struct beacon {
    const struct atomic *atomic;
    bool is_sudden;       /* a broadcast has no delay */
    bool is_wary;         /* its firings wait until they are certain */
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
/* Whether other ranks wait for its firings. */
bool beacons_announce(const struct beacons *beacons, const struct atomic *atomic);
/* Whether its own rank does. */
bool beacons_hold_back(const struct beacons *beacons, const struct atomic *atomic);
/* For each output with at least `least_receivers`. */
void beacons_note_broadcast(struct lp *lp, const struct atomic *sender);
/* For an atomic that hears from another rank, or whose next firing a rollback has moved. */
void beacons_make_wary(struct beacons *beacons, const struct atomic *atomic);
/* The rank must not execute anything from this stamp on. */
struct stamp beacons_bound(const struct lp *lp);
void beacons_fill_vote(struct beacons *beacons, uint32_t rank, struct vote *vote);
void beacons_follow_round(struct lp *lp, const struct vote *total);
