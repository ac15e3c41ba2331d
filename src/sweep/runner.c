#include "sweep/runner.h"

#include "base/clock.h"
#include "base/hash.h"
#include "run/resumption.h"
#include "run/run.h"
#include "sweep/run_folder.h"

/* What must last from building a run's model until it is freed. */
struct attempt {
    struct job job;
    struct model_config model;
    struct run_config run;
    struct resumption resumption;
    bytes notices, folder;
};

static void attempt_begin(struct attempt *attempt, struct runner *runner) {
    const struct sweep_config *config = runner->config;
    *attempt = (struct attempt){.model = config->model, .run = config->run};
    attempt->job = job_within(runner->sweep, runner->team, &attempt->notices);
    attempt->model.settings.items = NULL;
    attempt->model.settings.count = attempt->model.settings.capacity = 0;
    for (size_t i = 0; i < config->model.settings.count; i++) {
        const struct setting setting = config->model.settings.items[i];
        model_config_set(&attempt->model, setting.name, strlen(setting.name), setting.value);
    }
    attempt->model.cache = &runner->inputs;
    attempt->run.memory = runner->memory;
    attempt->run.drops_log = true;
}

static bool attempt_load(struct attempt *attempt) {
    return resumption_complete(&attempt->resumption, &attempt->job, &attempt->model, &attempt->run) &&
           job_load(&attempt->job, &attempt->model);
}

static uint64_t hash_checkpoint(const struct attempt *attempt) {
    const bytes *manifest = &attempt->resumption.manifest.encoded;
    return hash_bytes(manifest->items, manifest->count);
}

static void attempt_free(struct attempt *attempt) {
    job_free(&attempt->job);
    resumption_free(&attempt->resumption);
    model_config_free(&attempt->model);
    bytes_free(&attempt->notices);
    bytes_free(&attempt->folder);
}

bool runner_check_trunk(struct runner *runner, struct job *job, uint64_t *seed) {
    struct attempt attempt;
    attempt_begin(&attempt, runner);
    if (attempt_load(&attempt) && resumption_check_trunk(&attempt.job, &attempt.model, &attempt.run)) {
        runner->checkpoint = hash_checkpoint(&attempt);
        *seed = attempt.model.seed;
    } else {
        job_fail(job, attempt.job.status, "%s", bytes_text(&attempt.job.problem));
    }
    attempt_free(&attempt);
    return job->problem.count == 0;
}

static bool is_overdue(const struct runner *runner, double now) {
    return runner->deadline > 0 && now > runner->deadline;
}

static bool attend(void *argument, const struct run *run) {
    const struct runner *runner = argument;
    const double now = clock_seconds();
    if (runner->attend)
        runner->attend(runner->attend_argument, now);
    return is_overdue(runner, now);
}

static void follow_order(struct attempt *attempt, struct runner *runner, const struct slip *order) {
    const struct sweep_config *config = runner->config;
    const bytes pairs = slip_pairs(order);
    FOR_EACH_PAIR(pair, &pairs) {
        const char *name = pair_name(pair, SETTING_SUBJECT);
        if (name)
            model_config_set(&attempt->model, name, strlen(name), pair_value(pair));
        else
            attempt->model.until = pair_value(pair);
    }
    attempt->model.has_seed = true;
    attempt->model.seed = order->run.seed;
    if (config->keeps_files) {
        run_folder_locate(config->out, order->run, &attempt->folder);
        attempt->run.out = bytes_text(&attempt->folder);
    }
    if (runner->attend || runner->deadline > 0) {
        attempt->run.wants_pause = attend;
        attempt->run.pause_argument = runner;
    }
}

static void list_figure(void *pairs, const char *name, const char *value) {
    pairs_add(pairs, FIGURE_SUBJECT, name, value);
}

static void list_figures(const struct summary *summary, bytes *pairs) {
    results_list(summary->results, list_figure, pairs);
    bytes value = {0};
    ticks_print(&summary->model->scale, summary->end_time, &value);
    pairs_add(pairs, TOTAL_SUBJECT, "end_time", bytes_text(&value));
    value.count = 0;
    bytes_append_integer(&value, (int64_t)ending_transitions(summary->ending));
    pairs_add(pairs, TOTAL_SUBJECT, "transitions", bytes_text(&value));
    bytes_free(&value);
}

void time_limit_print(const struct sweep_config *config, bytes *cause) {
    bytes_printf(cause, "it ran for longer than the --time-limit of %g s", config->time_limit);
}

static void simulate(struct attempt *attempt, struct runner *runner, struct slip *outcome, bytes *pairs) {
    struct job *job = &attempt->job;
    struct run *run = run_open(job, &attempt->run);
    if (!run)
        return;
    /* A function in an endless loop never lets the run pause. The ranks' deadlines differ a little, and all have passed
     * when the first of them gives up on such a function. */
    const double grace_seconds = 0.5;
    if (runner->deadline > 0)
        crash_guard_set_deadline(run->guard, runner->deadline + grace_seconds);
    const enum run_state state = run_advance(run, job->model->until);
    if (state == RUN_PAUSED || (state == RUN_FAILED && is_overdue(runner, clock_seconds()))) {
        job->problem.count = 0;
        time_limit_print(runner->config, &job->problem);
    } else if (run_conclude(run) && job->world.rank == 0) {
        outcome->digest = run->summary.digest;
        list_figures(&run->summary, pairs);
        file_hashes_list(&runner->hashes, job->model, pairs);
    }
    run_free(run);
}

enum slip_kind runner_do(struct runner *runner, const struct slip *order, bytes *outcomes) {
    struct attempt attempt;
    struct job *job = &attempt.job;
    attempt_begin(&attempt, runner);
    follow_order(&attempt, runner, order);
    struct slip outcome = {.run = order->run, .kind = SLIP_DONE};
    bytes pairs = {0};
    if (attempt_load(&attempt) && attempt.model.is_branch && hash_checkpoint(&attempt) != runner->checkpoint)
        job_fail(job, STATUS_FAILED, "the checkpoint in %s has changed during the sweep",
                 attempt.run.checkpoint.resume);
    if (job->problem.count == 0)
        simulate(&attempt, runner, &outcome, &pairs);
    if (!job_agree(job)) {
        outcome.kind = job->status == STATUS_BAD_INPUT ? SLIP_REFUSED : SLIP_FAILED;
        pairs_add(&pairs, CAUSE_SUBJECT, "", bytes_text(&job->problem));
    }
    if (attempt.notices.count > 0)
        pairs_add(&pairs, NOTICES_SUBJECT, "", bytes_text(&attempt.notices));
    if (runner->team.rank == 0)
        slip_append(outcome, &pairs, outcomes);
    bytes_free(&pairs);
    attempt_free(&attempt);
    return (enum slip_kind)outcome.kind;
}

void runner_free(struct runner *runner) {
    input_cache_free(&runner->inputs);
    file_hashes_free(&runner->hashes);
}
