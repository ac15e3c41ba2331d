/* The course of a run, as one state machine. All ranks move through it together, since each moves only at the end of a
 * round of GVT, and by that round's total alone.
 *
 *   RUNNING ──a pause or a snapshot is due──> CHOOSING_CUT ──one round──> NEARING_CUT
 *      │                                           │                           │
 *      └── GVT reaches the limit, a stop or an error; or an abort or a breach ─┴──> DRAINING <──one round── SURVEYING
 *
 * One round later, DRAINING leads back to RUNNING after a survey, a snapshot or a breach, and otherwise to STANDING.
 * From there course_continue leads back to RUNNING. A rank that is alone goes straight from RUNNING to STANDING. */
#pragma once

#include "base/bytes.h"
#include "gvt/vote.h"

struct lp;

enum course_state {
    COURSE_SURVEYING, /* the first state, if ranks may have interiors */
    COURSE_RUNNING,
    COURSE_CHOOSING_CUT, /* nothing is executed, so that all can agree on a cut that all can roll back to */
    COURSE_NEARING_CUT,
    COURSE_DRAINING, /* the last effects travel to the first rank */
    COURSE_STANDING,
};

/* Why the run drains or stands. */
enum course_cause { CAUSE_NONE, CAUSE_SNAPSHOT, CAUSE_BREACH, CAUSE_PAUSE, CAUSE_UNTIL, CAUSE_STOP, CAUSE_FAILURE };

struct course {
    enum course_state state;
    enum course_cause cause;
    struct stamp until;
    struct stamp limit;        /* `until`, or the cut of a pause */
    enum course_cause purpose; /* of that cut: CAUSE_PAUSE or CAUSE_SNAPSHOT */
    /* This rank's wishes, which go into its next vote. */
    bool wants_pause;
    bytes abort_reason; /* why it cannot go on, if that is not a plain failure of the model; or else empty */
};

void course_init(struct course *course, wd_time until, bool surveys);
/* Moves the end, and continues. */
void course_extend(struct course *course, struct stamp until);
void course_continue(struct course *course);
/* Only the first reason is kept. */
void course_abort(struct course *course, const bytes *reason);
bool course_wants_abort(const struct lp *lp);

/* Whether a round that has just ended has a GVT. If so, that must be accepted before the course follows the round. */
bool course_has_gvt(const struct lp *lp, const struct vote *total);
/* Moves on at the end of a round. */
void course_follow_round(struct lp *lp, const struct vote *total);
/* Moves on after a step of a rank that is alone. */
void course_follow_step(struct lp *lp);

static inline bool course_executes(const struct course *course) {
    return course->state == COURSE_RUNNING || course->state == COURSE_NEARING_CUT;
}

static inline bool course_is_cut_short(const struct course *course) {
    return course->cause == CAUSE_STOP || course->cause == CAUSE_FAILURE;
}
