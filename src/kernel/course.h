/* The course of a run, as one state machine. All ranks move through it together, since each moves only at the end of a
 * round of GVT, and by that round's total alone.
 *
 *   RUNNING ──a pause is asked for──> CHOOSING_CUT ──one round──> NEARING_CUT
 *      │                                   │                          │
 *      └──── GVT reaches the limit, a stop or an error; or a rank aborts ────> DRAINING ──one round──> STANDING
 *
 * From STANDING, course_continue leads back to RUNNING. A rank that is alone goes straight to STANDING. */
#pragma once

#include "base/bytes.h"
#include "gvt/vote.h"

struct lp;

enum course_state {
    COURSE_RUNNING,
    COURSE_CHOOSING_CUT, /* nothing is executed, so that all can agree on a cut that all can roll back to */
    COURSE_NEARING_CUT,
    COURSE_DRAINING, /* the last effects travel to the first rank */
    COURSE_STANDING,
};

/* Why the run drains or stands. */
enum course_cause { CAUSE_NONE, CAUSE_PAUSE, CAUSE_UNTIL, CAUSE_STOP, CAUSE_FAILURE };

struct course {
    enum course_state state;
    enum course_cause cause;
    struct stamp until;
    struct stamp limit; /* `until`, or the cut of a pause */
    /* This rank's wishes, which go into its next vote. */
    bool wants_pause;
    bytes abort_reason; /* why it cannot go on, if that is not a plain failure of the model; or else empty */
};

void course_init(struct course *course, wd_time until);
/* Moves the end, and continues. */
void course_extend(struct course *course, struct stamp until);
void course_continue(struct course *course);
/* Only the first reason is kept. */
void course_abort(struct course *course, const bytes *reason);
bool course_wants_abort(const struct lp *lp);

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
