/* The way out of a breach, which is a rollback that reaches atomics that were not saved (see interior.h).
 *
 * While any rank has an interior, every rank keeps a snapshot of one earlier cut. The start of a run needs none, since
 * init can run again. After a breach, all ranks drop what they have, restore that cut, and go on with everything saved
 * until a review finds new borders. They repeat the same transitions, so the first rank skips as many effects as it had
 * committed since the cut.
 *
 * A stop is a breach too, since every atomic must go back to it. The run then gets there again with everything saved.
 */
#pragma once

#include "gvt/vote.h"
#include "kernel/snapshot.h"
#include "kernel/wager.h"

struct fallback {
    bool is_open;     /* to interiors, now or later */
    bool is_armed;    /* some rank may have one now */
    uint16_t verdict; /* of a review, as flags for the next vote */
    struct wager wager;
    bool is_breached;
    bool wants_snapshot, lacks_room;
    /* The snapshot. */
    bool is_at_start;
    bytes records;
    struct cut cut;
    uint64_t transitions[TRANSITION_KINDS]; /* this rank's committed transitions then */
    double started_at;                      /* on the clock; 0 for the one that the logical process began with */

    uint64_t effects_since, effects_to_skip;
};

/* Whether this logical process begins with a survey for an interior. All ranks give the same answer. */
bool fallback_is_possible(const struct lp_options *options);
/* The run begins at this cut, or with NULL at the start. */
void fallback_note_origin(struct fallback *fallback, const struct cut *cut);

/* Stops the rank until all fall back. */
void fallback_breach(struct lp *lp);
/* Returns this rank's flags for a vote. */
uint16_t fallback_flags(struct lp *lp);

/* At the end of the survey's round, and at the cut for a snapshot. All have the total's word before any rank goes on.
 */
void fallback_begin(struct lp *lp, const struct vote *total);
void fallback_take_snapshot(struct lp *lp);
/* At the end of a round that asks for it: plans a border, and votes for or against a first snapshot. */
void fallback_review(struct lp *lp);
/* One round after either, when the effects before the cut are committed. */
void fallback_confirm(struct lp *lp, const struct vote *total);
/* At the end of the round that reports a breach. */
void fallback_restore(struct lp *lp, const struct vote *total);

/* On the first rank: false if this effect was committed before a breach. */
static inline bool fallback_admits_effect(struct fallback *fallback) {
    if (fallback->effects_to_skip > 0) {
        fallback->effects_to_skip--;
        return false;
    }
    fallback->effects_since++;
    return true;
}

void fallback_free(struct fallback *fallback);
