#include "run/main_loop.h"

#include "base/clock.h"
#include "output/writers.h"

#include <sched.h>

static const double SECONDS_BETWEEN_LOOKS_AT_SLEEPERS = 1e-3;

static enum lp_activity work(struct run *run) {
    const struct world *world = &run->job->world;
    const bool minds_sleepers = world->rank == 0 && run->ownership->ranks < world->ranks;
    for (double next_look = 0;;) {
        const enum lp_activity activity = lp_step(run->lp, SIZE_MAX);
        if (activity == LP_ENDED || activity == LP_PAUSED)
            return activity;
        if (UNLIKELY(run->output.writing.is_behind) && row_writing_go_on(&run->output, activity == LP_IDLE))
            continue;
        /* The rank that is waited for may need this core: at once if they are known to share it, or after a while. */
        if (activity == LP_IDLE && (run->job->is_oversubscribed || !lp_wait(run->lp)))
            sched_yield();
        const double now = clock_seconds();
        run_attend(run, now);
        if (minds_sleepers && now >= next_look) {
            next_look = now + SECONDS_BETWEEN_LOOKS_AT_SLEEPERS;
            if (world_has_restless_sleeper(world))
                lp_request_pause(run->lp);
        }
    }
}

/* A signal, for one, may reach a sleeper alone, and a scribe may fail to write. */
static bool wants_pause(void *argument) {
    struct run *run = argument;
    run_attend(run, clock_seconds());
    return run->owes_pause || run->owes_checkpoint || run->output.problem.count > 0;
}

static bool take_dictation(void *argument) {
    struct run *run = argument;
    const double start = clock_seconds();
    if (!writers_take_dictation(&run->output, &run->job->world))
        return false;
    /* The whole sleep will be added to the idle time. */
    const double seconds = clock_seconds() - start;
    run->retired_time.seconds[SPENT_USEFUL] += seconds;
    run->retired_time.seconds[SPENT_IDLE] -= seconds;
    return true;
}

static void sleep_until_called(struct run *run) {
    const double start = clock_seconds();
    world_sleep(&run->job->world, (struct sleeper){wants_pause, take_dictation, run});
    while (take_dictation(run))
        continue;
    run->retired_time.seconds[SPENT_IDLE] += clock_seconds() - start;
}

enum lp_activity main_loop(struct run *run) {
    const struct world *world = &run->job->world;
    if (run->ownership->ranks == 1)
        writers_begin_dictation(&run->output, world);
    if (world->rank >= run->ownership->ranks) {
        sleep_until_called(run);
        return LP_ENDED;
    }
    const enum lp_activity activity = work(run);
    dictation_end(&run->output.writing.dictation);
    if (world->rank == 0)
        world_wake(world, run->ownership->ranks);
    return activity;
}
