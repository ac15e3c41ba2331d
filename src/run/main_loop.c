#include "run/main_loop.h"

#include "base/clock.h"
#include "base/simulated.h"

#include <sched.h>

enum {
    SLICE_ALONE = 4096,
    SHORTEST_SLICE = 16,
    LONGEST_SLICE_IN_CACHE = 512,
    LONGEST_SLICE = 1 << 14,
    STEPS_IN_A_SAMPLE = 16,
    MOST_STEPS_TO_SPIN = 256
};

static const double LONGEST_STEP_SECONDS = 250e-6, MOST_COMMUNICATION = 0.06, LEAST_COMMUNICATION = 0.01;

/* A long slice makes messages late, and a short one spends its time in MPI. */
struct pacer {
    size_t slice;
    size_t steps;
    double seconds, communication_seconds;
    /* When the sample began. */
    uint64_t full_batches;
    struct lp_progress progress;
    struct lp_counts counts;
};

/* The share of time to spend in MPI. Late messages and an old horizon do no harm while nothing runs into them. */
static double communication_share(const struct pacer *pacer, const struct pacer *next) {
    const uint64_t transitions = next->progress.transitions - pacer->progress.transitions;
    if (pacer->slice >= LONGEST_SLICE_IN_CACHE || transitions == 0 || next->counts.overruns != pacer->counts.overruns)
        return MOST_COMMUNICATION;
    const double waste = (double)(next->progress.undone - pacer->progress.undone) / (double)transitions;
    return MIN(LEAST_COMMUNICATION + 16 * waste, MOST_COMMUNICATION);
}

static void pace(struct pacer *pacer, const struct lp *lp, double seconds, double communication_seconds,
                 uint64_t full_batches) {
    pacer->seconds += seconds;
    pacer->communication_seconds += communication_seconds;
    if (++pacer->steps < STEPS_IN_A_SAMPLE)
        return;
    struct pacer next = {.full_batches = full_batches, .progress = lp_progress(lp), .counts = lp_counts(lp)};
    /* Steps that the throttle cuts short must not hide how long a whole one is. */
    const double whole_step = (pacer->seconds - pacer->communication_seconds) * (double)pacer->slice /
                              (double)MAX(lp_counts_executed(next.counts) - lp_counts_executed(pacer->counts), 1);
    const double communication = pacer->communication_seconds / pacer->seconds;
    /* Once batches fill up, a longer slice saves no sends. */
    const bool lengthen = full_batches - pacer->full_batches < STEPS_IN_A_SAMPLE &&
                          communication > communication_share(pacer, &next) && whole_step < LONGEST_STEP_SECONDS;
    /* Among many ranks a step's fixed cost is high, and the first slices are far too short. */
    const bool doubles = communication > 2 * MOST_COMMUNICATION && 2 * whole_step < LONGEST_STEP_SECONDS;
    const size_t slice = lengthen ? pacer->slice + pacer->slice / (doubles ? 1 : 8) : pacer->slice - pacer->slice / 8;
    next.slice = MIN(MAX(slice, SHORTEST_SLICE), LONGEST_SLICE);
    *pacer = next;
}

enum lp_activity main_loop(struct run *run) {
    struct lp *lp = run->lp;
    const struct transport *transport = run->transport;
    struct pacer pacer = {.slice = transport ? SHORTEST_SLICE : SLICE_ALONE, .counts = lp_counts(lp)};
    size_t idle_steps = 0;
    for (double before = clock_seconds();;) {
        const double communicated = transport ? transport->seconds : 0;
        const enum lp_activity activity = lp_step(lp, pacer.slice);
        if (activity == LP_ENDED || activity == LP_PAUSED) {
            /* Alone, even the last step executes events. */
            if (!transport)
                run->lp_time.busy += clock_seconds() - before;
            return activity;
        }
        idle_steps = activity == LP_IDLE ? idle_steps + 1 : 0;
        /* After a long wait, the rank that is waited for may need this core. */
        if (idle_steps > (run->job->is_oversubscribed ? 0 : MOST_STEPS_TO_SPIN))
            sched_yield();
        /* SimGrid takes far longer to simulate a poll than the poll lasts. */
        if (IS_SIMULATED && idle_steps > 0)
            simulated_wait(1e-6 * (4 << MIN(idle_steps - 1, 3)));
        const double now = clock_seconds();
        if (activity == LP_BUSY)
            run->lp_time.busy += now - before;
        if (transport && activity == LP_BUSY)
            pace(&pacer, lp, now - before, transport->seconds - communicated, transport->full_batches);
        run_attend(run, now);
        before = now;
    }
}
