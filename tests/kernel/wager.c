#include "kernel/wager.h"

#include <criterion/criterion.h>

enum { ATOMICS = 10000 };

static const double RUN_SECONDS = 100;

/* The share of a run that goes to snapshots and breaches, if a border always holds for so long. */
static double share_lost(double holding_seconds, double *share_armed) {
    struct wager wager = wager_new(0, ATOMICS, false);
    double lost = 0;
    double armed = 0;
    for (wager_defer(&wager, 0); wager.due < RUN_SECONDS;) {
        const double start = wager.due;
        const double breach = start + holding_seconds < RUN_SECONDS ? start + holding_seconds : RUN_SECONDS;
        lost += wager.snapshot_cost;
        for (wager_arm(&wager, start); wager.due < breach; wager_renew(&wager, wager.due))
            lost += wager.snapshot_cost;
        lost += breach - wager.snapshot_at;
        armed += breach - start;
        wager_lose(&wager, breach);
    }
    *share_armed = armed / RUN_SECONDS;
    return lost / RUN_SECONDS;
}

Test(wager, breaches_that_come_at_once_cost_little) {
    double armed = 0;
    cr_assert_lt(share_lost(0.015, &armed), 0.04);
    cr_assert(armed > 0 && armed < 0.05, "it must go on trying, but seldom: %g", armed);
}

Test(wager, a_border_that_holds_is_in_use_nearly_always) {
    double armed = 0;
    cr_assert_lt(share_lost(5, &armed), 0.03);
    cr_assert_gt(armed, 0.99);
}

/* An interior saves about a quarter of the time. */
Test(wager, a_run_that_stops_never_repeats_more_than_that_gains) {
    for (int milliseconds = 1; milliseconds < 1000 * RUN_SECONDS; milliseconds += 1 + milliseconds / 50) {
        const double stop = 1e-3 * milliseconds;
        struct wager wager = wager_new(0, ATOMICS, true);
        wager_defer(&wager, 0);
        if (wager.due >= stop)
            continue;
        double lost = wager.snapshot_cost;
        for (wager_arm(&wager, wager.due); wager.due < stop; wager_renew(&wager, wager.due))
            lost += wager.snapshot_cost;
        lost += stop - wager.snapshot_at;
        cr_assert_lt(lost / stop, stop < 10 ? 0.3 : 0.035, "a stop after %g s loses %g s", stop, lost);
    }
}
