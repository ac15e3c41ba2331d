/* Spares most of a rank's atomics the cost of saving, even with no lookahead.
 *
 * A rollback starts at an atomic that hears from another rank, and spreads one coupling at a time, only as far as
 * inputs really change. So each rank saves the atomics near those, its border, and executes the others, its interior,
 * without saving. In a grid the couplings alone show a thick border. Elsewhere the rank saves everything at first, and
 * learns how far rollbacks go. Should one reach the interior all the same, that is a breach, and all ranks fall back
 * to a snapshot: see fallback.h. */
#pragma once

#include "kernel/border.h"
#include "time/stamp.h"

struct lp;

struct interior {
    /* The atomics that hear from another rank, and then those that rollbacks have reached. */
    struct address_set sources;
    size_t exposed_sources;
    size_t known_sources; /* at the last plan; the others are news */
    struct border plan;
    bool is_ready; /* to follow it */

    struct address_set deep; /* the inner part of the border */
    bool exists;
    bool is_unsurveyed;       /* this rank has too many couplings to others to tell them all */
    bool is_exposed_anywhere; /* another rank has */
    bool had_deep_rollback;   /* since the last vote */
};

static inline bool interior_exists(const struct interior *interior) {
    return interior->exists;
}

/* Whether the survey has found no coupling that leads to this rank, and no late input has come either. */
static inline bool interior_hears_nobody(const struct interior *interior) {
    return interior->sources.bits && interior->sources.list.count == 0 && !interior->is_exposed_anywhere;
}

/* Whether an interior atomic may have had a transition after this input. One with the input's own order does not count,
 * since a firing's deliveries, like a sender's delayed messages, come in order unless some are cancelled. */
bool interior_has_passed(const struct lp *lp, const struct atomic *atomic, const struct stamp *input);
/* Whether it may have had this input. */
bool interior_has_reached(const struct lp *lp, const struct atomic *atomic, const struct stamp *input);

/* Before the first round: tells the other ranks which of their atomics this one's can send to. */
void interior_survey(struct lp *lp);
/* For each such notice. */
void interior_note_exposed(struct interior *interior, uint32_t address);
/* For each atomic that a straggler or an anti-message reaches too late. The second is for one that is then rolled back.
 */
void interior_note_reached(struct lp *lp, const struct atomic *unit);
void interior_note_rollback(struct lp *lp, const struct atomic *unit);
/* Whether there has been a rollback in the inner part of the border since the last call. */
bool interior_take_warning(struct interior *interior);

/* Whether the rank has a border that it can trust: a thick one, or one that it planned at the last call, and that no
 * rollback has left since. */
bool interior_plan(struct lp *lp);
/* Nothing speculative may stand for these two. The first follows the plan, if it was trusted. After the second, every
 * atomic is saved. */
void interior_establish(struct lp *lp);
void interior_abolish(struct lp *lp);
/* There will be no interior again. */
void interior_free(struct interior *interior);
