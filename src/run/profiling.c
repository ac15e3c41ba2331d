#include "run/profiling.h"

#include "analysis/recorder.h"
#include "run/run.h"

/* A short run ends after a part of the model's time, or after so many transitions. */
enum { PARTS_OF_A_RUN = 10, TRANSITIONS_FOR_AN_ATOMIC = 100, LEAST_TRANSITIONS = 200000 };

static bool has_seen_enough(void *recorder, const struct run *run) {
    const struct job *job = run->job;
    const uint64_t enough = MAX((uint64_t)job->model->root->atomics * TRANSITIONS_FOR_AN_ATOMIC, LEAST_TRANSITIONS);
    return recorder_transitions(recorder) > enough / run->ownership->ranks;
}

/* Collective. Forgets the job's problem if the model caused it. */
static bool forgive_model(struct run *run) {
    int64_t model_failed = run->output.model_failed;
    world_max(&run->job->world, &model_failed, 1);
    if (model_failed) {
        run->job->problem.count = 0;
        run->job->status = STATUS_DONE;
    }
    return model_failed;
}

bool record_profile(struct job *job, struct profiling profiling, struct profile *profile) {
    struct recorder *recorder = recorder_new();
    struct run *run = run_open(job, &(struct run_config){.memory = profiling.memory,
                                                         .placement = profiling.placement,
                                                         .observers = {recorder_observer(recorder)},
                                                         .drops_log = true,
                                                         .wants_pause = profiling.is_short ? has_seen_enough : NULL,
                                                         .pause_argument = recorder});
    wd_time until = job->model->until;
    if (profiling.is_short && until != WD_NEVER)
        until = MIN(until / PARTS_OF_A_RUN + 1, until);
    const bool recorded =
        run && (run_advance(run, until) != RUN_FAILED || (!profiling.heeds_failure && forgive_model(run)));
    if (recorded)
        *profile = recorder_collect(recorder, run->lp, &job->world);
    run_free(run);
    recorder_free(recorder);
    return recorded;
}
