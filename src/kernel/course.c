#include "kernel/kernel.h"

void course_init(struct course *course, wd_time until, bool surveys) {
    course->state = surveys ? COURSE_SURVEYING : COURSE_RUNNING;
    /* Initialisation happens at the start of tick 0, even in a run that ends there. */
    course->limit = course->until = (struct stamp){until, until == 0 ? ORDER_FIRING : 0};
}

void course_extend(struct course *course, struct stamp until) {
    course->until = until;
    course_continue(course);
}

static void run_on(struct course *course) {
    course->state = COURSE_RUNNING;
    course->cause = CAUSE_NONE;
    course->limit = course->until;
}

void course_continue(struct course *course) {
    assert((course->state == COURSE_STANDING || course->state <= COURSE_RUNNING) && "a run continues from rest");
    course->wants_pause = false;
    if (course->state == COURSE_SURVEYING)
        course->limit = course->until;
    else if (!course_is_cut_short(course))
        run_on(course);
}

void lp_continue(struct lp *lp) {
    course_continue(&lp->course);
}

void lp_request_pause(struct lp *lp) {
    lp->course.wants_pause = true;
}

void course_abort(struct course *course, const bytes *reason) {
    if (course->abort_reason.count == 0)
        bytes_append_all(&course->abort_reason, reason);
}

bool course_wants_abort(const struct lp *lp) {
    return lp->course.abort_reason.count > 0 || (lp->options.sink && lp->options.sink->broken);
}

static enum course_cause cause_of(enum obstacle obstacle) {
    return obstacle == OBSTACLE_STOP ? CAUSE_STOP : CAUSE_FAILURE;
}

static enum course_cause cause_to_drain(const struct lp *lp, const struct vote *total) {
    const struct stamp *gvt = &lp->mattern.gvt;
    /* A truncated vote is only a lower bound, so GVT has not reached its halt yet. */
    if (total->obstacle != OBSTACLE_EVENT && !total->truncated)
        return cause_of(total->obstacle);
    if (total->flags & VOTE_ABORT)
        return CAUSE_FAILURE;
    if (stamp_before(&lp->chains, gvt, &lp->course.limit))
        return CAUSE_NONE;
    return stamp_before(&lp->chains, gvt, &lp->course.until) ? lp->course.purpose : CAUSE_UNTIL;
}

/* The cut must lie past GVT, and past all work that was not saved. No rank has executed anything since it voted, so
 * all find the same cut, and all can roll back to it. */
static void choose_cut(struct lp *lp, wd_time unsaved_until) {
    /* A snapshot holds no bags, so with Parallel atomics the cut lies between two rounds. */
    const struct stamp past_gvt = (lp_has_bags(lp) ? round_end : stamp_after_deliveries)(lp->mattern.gvt);
    const struct stamp cut = stamp_max(&lp->chains, past_gvt, (struct stamp){unsaved_until});
    lp->course.limit = stamp_min(&lp->chains, cut, lp->course.until);
    rollback_retreat(lp, lp->course.limit);
    if (bags_are_open(&lp->bags) &&
        !stamp_before(&lp->chains, (struct stamp[]){bags_stamp(&lp->bags)}, &lp->course.limit))
        bags_spill(lp);
}

/* A rank that is short of memory must be able to give up its speculative work, and its snapshot. At a stop, so
 * must every rank. */
static bool is_breach(const struct lp *lp, const struct vote *total) {
    const bool stops = total->obstacle == OBSTACLE_STOP && !total->truncated;
    return lp->fallback.is_armed && (stops || (total->flags & (VOTE_BREACH | VOTE_PRESSURE)));
}

bool course_has_gvt(const struct lp *lp, const struct vote *total) {
    return lp->course.state != COURSE_SURVEYING && lp->course.state != COURSE_DRAINING && !is_breach(lp, total);
}

/* No rank executes anything until the draining round has ended, which needs this rank's vote. So for now, the rank's
 * queue holds no message from after the cut. */
static void begin_draining(struct lp *lp, enum course_cause cause, const struct vote *total) {
    const bool was_surveying = lp->course.state == COURSE_SURVEYING;
    lp->course.state = COURSE_DRAINING;
    lp->course.cause = cause;
    if (was_surveying)
        fallback_begin(lp, total);
    else if (cause == CAUSE_SNAPSHOT)
        fallback_take_snapshot(lp);
    else if (cause == CAUSE_BREACH)
        fallback_restore(lp, total);
    else if (cause == CAUSE_STOP) /* the reports must show the states at the stop */
        rollback_retreat(lp, lp->mattern.gvt);
}

static void end_draining(struct lp *lp, const struct vote *total) {
    struct course *course = &lp->course;
    if (course->cause == CAUSE_SNAPSHOT)
        fallback_confirm(lp, total);
    if (course->cause == CAUSE_SNAPSHOT || course->cause == CAUSE_BREACH)
        run_on(course);
    else
        course->state = COURSE_STANDING;
}

static void follow_gvt(struct lp *lp, const struct vote *total) {
    struct course *course = &lp->course;
    const enum course_cause cause = cause_to_drain(lp, total);
    /* A cut must not come before effects that the outside has seen. */
    const bool may_cut = course->state == COURSE_RUNNING && !(total->flags & VOTE_REPEATING);
    const bool pauses = total->flags & VOTE_PAUSE;
    const bool takes_snapshot = (total->flags & VOTE_SNAPSHOT) && !(total->flags & VOTE_NO_INTERIORS);
    if (cause != CAUSE_NONE) {
        begin_draining(lp, cause, total);
    } else if (course->state == COURSE_CHOOSING_CUT) {
        course->state = COURSE_NEARING_CUT;
        choose_cut(lp, total->unsaved_until);
    } else if (may_cut && (pauses || takes_snapshot)) {
        course->state = COURSE_CHOOSING_CUT;
        course->purpose = pauses ? CAUSE_PAUSE : CAUSE_SNAPSHOT;
    } else if (may_cut && (total->flags & VOTE_REVIEW)) {
        fallback_review(lp);
    }
}

void course_follow_round(struct lp *lp, const struct vote *total) {
    assert(lp->course.state != COURSE_STANDING && "a standing rank takes part in no round");
    if (lp->course.state == COURSE_SURVEYING)
        begin_draining(lp, CAUSE_SNAPSHOT, total);
    else if (lp->course.state == COURSE_DRAINING)
        end_draining(lp, total);
    else if (is_breach(lp, total))
        begin_draining(lp, CAUSE_BREACH, total);
    else
        follow_gvt(lp, total);
}

void course_follow_step(struct lp *lp) {
    struct course *course = &lp->course;
    /* Deliveries go on after a stop, and one of them may yet fail. */
    if (halts_end_lone_run(lp))
        course->cause = cause_of(VECTOR_LAST(lp->halts.all).obstacle);
    else if (course_wants_abort(lp))
        course->cause = CAUSE_FAILURE;
    /* After an ample stride there are mostly more events, and looking for the first would sort them for nothing. */
    else if (bags_are_open(&lp->bags) || lp->stride.is_uneven || (lp->stride.was_ample && !course->wants_pause))
        return;
    else if (!event_queue_first_before(&lp->pending.queue, &course->limit))
        course->cause = CAUSE_UNTIL;
    else if (course->wants_pause)
        course->cause = CAUSE_PAUSE;
    if (course->cause != CAUSE_NONE)
        course->state = COURSE_STANDING;
}

enum ended lp_ended(struct lp *lp) {
    switch (lp->course.cause) {
    case CAUSE_STOP:
        return ENDED_STOPPED;
    case CAUSE_FAILURE:
        return ENDED_FAILED;
    case CAUSE_PAUSE:
        return ENDED_CHECKPOINT;
    default:
        return pending_has_event(lp) ? ENDED_UNTIL : ENDED_PASSIVE;
    }
}
