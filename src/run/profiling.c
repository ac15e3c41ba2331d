#include "run/profiling.h"

#include "analysis/recorder.h"
#include "run/main_loop.h"

/* A short run ends after a part of the model's time, or after so many transitions. */
enum { PARTS_OF_A_RUN = 10, TRANSITIONS_FOR_AN_ATOMIC = 100, LEAST_TRANSITIONS = 200000 };

static struct recorder *new_recorder(const struct invocation *invocation, bool is_short) {
    const struct model *model = invocation->model;
    if (!is_short)
        return recorder_new(model, model->until, UINT64_MAX);
    const uint64_t transitions = MAX((uint64_t)model->root->atomics * TRANSITIONS_FOR_AN_ATOMIC, LEAST_TRANSITIONS);
    const wd_time until = model->until == WD_NEVER ? WD_NEVER : MIN(model->until / PARTS_OF_A_RUN + 1, model->until);
    return recorder_new(model, until, transitions / invocation->world.ranks + 1);
}

bool record_profile(struct invocation *invocation, struct profiling profiling, struct profile *profile) {
    struct recorder *recorder = new_recorder(invocation, profiling.is_short);
    struct lp_options options = {.owners = profiling.owners,
                                 .transport = world_transport_new(&invocation->world),
                                 .max_chain = invocation->max_chain,
                                 .memory_budget = profiling.memory};
    recorder_prepare(recorder, &options);
    bool is_bad_input = false;
    struct lp *lp = lp_new(&options, &invocation->problem, &is_bad_input);
    invocation->status = is_bad_input ? STATUS_BAD_INPUT : STATUS_DONE;
    bool recorded = invocation_agree(invocation);
    if (recorded) {
        recorder_attach(recorder, lp);
        crash_guard_watch(profiling.guard, lp_context(lp));
        lp_initialise(lp);
        simulate(invocation, lp, options.transport, NULL);
        crash_guard_watch(profiling.guard, NULL);
    }
    world_transport_free(options.transport);
    if (recorded) {
        const bool model_failed = profiling.heeds_failure && recorder_failure(recorder)->count > 0;
        const bytes *failure = model_failed ? recorder_failure(recorder) : lp_abort_reason(lp);
        bytes_append_all(&invocation->problem, failure);
        recorded = invocation_agree(invocation);
    }
    if (recorded)
        *profile = recorder_collect(recorder, &invocation->world);
    lp_free(lp);
    recorder_free(recorder);
    return recorded;
}
