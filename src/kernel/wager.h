/* Whether and when to go without saving. An interior gains a little all the time, and a breach loses all the time since
 * the last snapshot. This only does the arithmetic, in seconds on the rank's clock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct wager {
    double began;
    double snapshot_cost; /* an estimate, until one has been taken */
    double armed_at, snapshot_at;
    double debt;   /* what breaches have lost, less what interiors have gained */
    double due;    /* with interiors, the next snapshot; without, the next review of whether they would pay */
    bool may_stop; /* the model, which counts as a breach */
};

struct wager wager_new(double now, uint64_t atomics_on_a_rank, bool may_stop);
/* The run goes on without interiors. */
void wager_defer(struct wager *wager, double now);
/* It goes on with them, from a snapshot that is the first or a later one. */
void wager_arm(struct wager *wager, double now);
void wager_renew(struct wager *wager, double now);
void wager_note_snapshot_cost(struct wager *wager, double seconds);
/* All ranks have fallen back. */
void wager_lose(struct wager *wager, double now);
