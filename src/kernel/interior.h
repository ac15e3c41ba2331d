/* Spares most atomics of a large grid or ring the cost of saving, even with no lookahead.
 *
 * A rollback starts at an atomic that hears from another rank, and spreads one coupling at a time, only as far as
 * inputs really change. So each rank saves the atomics near those, its border, and executes the others, its interior,
 * without saving. The window keeps rollbacks shallow. Should one reach the interior all the same, that is a breach, and
 * all ranks fall back to a snapshot: see fallback.h. */
#pragma once

#include "runtime/atomic.h"
#include "time/stamp.h"

struct lp;

/* An interior atomic has this in place of its newest record, and no record lies at that position. */
enum { HISTORY_OF_THE_INTERIOR = 1 };

struct interior {
    VECTOR(uint32_t) border; /* addresses, while it is being found */
    uint64_t *is_deep;       /* a bit for each address, set in the inner part of the border; NULL without an interior */
    bool is_unknown;         /* this rank has too many couplings to others to tell them all */
    bool had_deep_rollback;  /* since the last vote */
};

ALWAYS_INLINE bool is_interior(const struct atomic *atomic) {
    return atomic->history == HISTORY_OF_THE_INTERIOR;
}

static inline bool interior_exists(const struct interior *interior) {
    return interior->is_deep != NULL;
}

/* Before the first round: tells the other ranks which of their atomics this one's can send to. */
void interior_survey(struct lp *lp);
/* For each such notice. */
void interior_note_exposed(struct interior *interior, uint32_t address);
/* After that round. There is no interior if the border would be too thin or too large. */
void interior_find(struct lp *lp);
/* From now on every atomic is saved. Nothing speculative may stand. */
void interior_abolish(struct lp *lp);

void interior_note_rollback(struct lp *lp, const struct atomic *unit);
/* Whether there has been a rollback in the inner part of the border since the last call. */
bool interior_take_warning(struct interior *interior);
void interior_free(struct interior *interior);
