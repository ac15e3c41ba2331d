#include "kernel/samples.h"

#include "runtime/sampler.h"

/* A transition that has failed leaves its state half changed, until it is undone or the run ends there. */
static bool may_read_states(const struct lp *lp) {
    if (!lp->context.sampler)
        return false;
    for (size_t i = 0; i < lp->halts.all.count; i++)
        if (lp->halts.all.items[i].obstacle == OBSTACLE_ERROR)
            return false;
    return true;
}

void samples_begin(struct lp *lp) {
    if (may_read_states(lp) && !sampler_begin(lp->context.sampler))
        course_abort(&lp->course, sampler_problem(lp->context.sampler));
}

struct stamp samples_limit(const struct lp *lp) {
    if (!lp->context.sampler)
        return lp->course.limit;
    return stamp_min(&lp->chains, lp->course.limit, (struct stamp){sampler_fence(lp->context.sampler)});
}

/* A model that has fallen passive with no end set has no time to close samples up to. */
static void close_up_to(struct lp *lp, wd_time tick) {
    if (tick != WD_NEVER && !sampler_close(lp->context.sampler, tick))
        course_abort(&lp->course, sampler_problem(lp->context.sampler));
}

void samples_follow_step(struct lp *lp) {
    if (!may_read_states(lp))
        return;
    const wd_time next = bags_are_open(&lp->bags) ? lp->bags.tick : lp_next_tick(lp);
    close_up_to(lp, MIN(next, lp->course.until.tick));
}

void samples_follow_gvt(struct lp *lp) {
    if (may_read_states(lp))
        close_up_to(lp, lp->mattern.gvt.tick);
}

void samples_fall_back(struct lp *lp) {
    if (lp->context.sampler)
        sampler_forget(lp->context.sampler);
}
