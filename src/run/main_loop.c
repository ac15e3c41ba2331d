#include "run/main_loop.h"

#include "base/clock.h"

#include <sched.h>

enum lp_activity main_loop(struct run *run) {
    for (;;) {
        const enum lp_activity activity = lp_step(run->lp, SIZE_MAX);
        if (activity == LP_ENDED || activity == LP_PAUSED)
            return activity;
        /* The rank that is waited for may need this core: at once if they are known to share it, or after a while. */
        if (activity == LP_IDLE && (run->job->is_oversubscribed || !lp_wait(run->lp)))
            sched_yield();
        run_attend(run, clock_seconds());
    }
}
