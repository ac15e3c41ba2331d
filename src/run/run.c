/* Opens a run, and advances it. */
#include "run/run.h"

#include "base/clock.h"
#include "base/simulated.h"
#include "output/writers.h"
#include "run/machine_memory.h"
#include "run/main_loop.h"
#include "run/placement.h"
#include "run/process.h"
#include "run/tracing.h"

#include <assert.h>

static const double FIRST_PROGRESS_SECONDS = 5, LONGEST_PROGRESS_SECONDS = 60;

static bool create_process(struct run *run) {
    struct job *job = run->job;
    const struct run_config *config = &run->config;
    if (!model_may_fit(job, config->memory))
        return false;
    const struct placed placed = place_atomics(job, config->placement, config->memory);
    rebalancing_init(&run->rebalancing, placed);
    run->ownership = placed.ownership;
    if (!run->ownership)
        return false;
    /* Only now, since placing may have needed a run of its own, and guards do not nest. */
    if (!job->is_hosted)
        run->guard = crash_guard_new(job->program);
    run->observation = observation_new(job->model, config->observers);
    run->transport = world_transport_new(&job->world, run->ownership->ranks);
    run->lp = run_new_process(run, run->ownership, run->transport);
    return run->lp != NULL;
}

static struct output_paths output_paths_of(const struct run *run) {
    const struct run_config *config = &run->config;
    const bool continues_files = config->checkpoint.resume && !run->job->model->is_branch;
    return (struct output_paths){config->trace.file, config->out, checkpoints_are_possible(&config->checkpoint),
                                 continues_files ? &run->checkpointing.resumed.files : NULL, run->trace_plan};
}

/* The folder may be NULL. */
static void protect_checkpoint(struct job *job, const char *folder) {
    static const char *const names[] = {"checkpoint", "checkpoint.lock"};
    for (size_t i = 0; folder && i < LENGTH(names); i++) {
        bytes path = {0};
        bytes_printf(&path, "%s/%s", folder, names[i]);
        claims_protect(&job->files, bytes_text(&path), "a file of the checkpoint folder");
        bytes_free(&path);
    }
}

/* Before the atomics are placed, which can take long. */
static bool claim_files(struct run *run) {
    struct job *job = run->job;
    const struct run_config *config = &run->config;
    if (job->world.rank == 0 && (!config->out || make_folders(config->out, &job->problem))) {
        placement_protect_inputs(job, config->placement);
        protect_checkpoint(job, config->checkpoint.folder);
        protect_checkpoint(job, config->checkpoint.resume);
        if (!output_claim(&run->output, output_paths_of(run), &job->files, &job->problem))
            job->status = STATUS_BAD_INPUT;
    }
    return job_agree(job);
}

static bool open_output(struct run *run) {
    struct job *job = run->job;
    struct output *output = &run->output;
    if (job->world.rank == 0 && !output_open(output, output_paths_of(run)))
        job_fail(job, output->is_in_use ? STATUS_BAD_INPUT : STATUS_FAILED, "%s", bytes_text(&output->problem));
    else
        job_notify(job, &output->notices);
    if (!job_agree(job))
        return false;
    if (run->config.trace.file || run->config.out)
        writers_recruit(output, &job->world);
    return true;
}

struct run *run_open(struct job *job, const struct run_config *config) {
    struct run *run = allocate(sizeof *run);
    *run = (struct run){.job = job, .config = *config, .progress_due = FIRST_PROGRESS_SECONDS};
    run->seconds_on_ranks = allocate_zeroed((size_t)job->world.ranks + 1, sizeof *run->seconds_on_ranks);
    if (config->memory == 0)
        run->config.memory = default_memory_budget(IS_SIMULATED ? job->world.ranks : job->world.node_ranks);
    output_init(&run->output, job->model, job->max_chain);
    run->output.drops_log = config->drops_log;
    run->output.root_outputs = config->root_outputs;
    checkpointing_init(&run->checkpointing, job, config->checkpoint, &run->output, &run->sampling);
    const bool resumes = config->checkpoint.resume != NULL;
    if (!tracing_plan(job, &config->trace, &run->trace_plan) || !sampling_plan(run) ||
        !checkpointing_begin(&run->checkpointing, config) || !claim_files(run) || !create_process(run) ||
        (resumes && !checkpointing_resume(&run->checkpointing, run->lp, run->guard)) || !sampling_begin(run) ||
        !open_output(run)) {
        run_free(run);
        return NULL;
    }
    checkpointing_record_opening(&run->checkpointing, run->config.memory, run->guard);
    run_watch_process(run);
    if (!resumes)
        lp_initialise(run->lp);
    /* A rank that is alone has written the rows of init itself. */
    writers_settle(&run->output, &job->world);
    rebalancing_begin(run);
    job_agree(job); /* so that all start together */
    const struct manifest *resumed = &run->checkpointing.resumed;
    run->summary = (struct summary){.model = job->model,
                                    .results = &run->output.results,
                                    .ranks = job->world.ranks,
                                    .setup_seconds = clock_seconds() - job->started,
                                    .resumed_transitions = resumed->internal + resumed->external + resumed->confluent};
    return run;
}

static void show_progress(struct run *run, double seconds) {
    const struct lp_progress progress = lp_progress(run->lp);
    bytes line = {0};
    progress_print(run->job->model, run->checkpointing.resumed.least_until, progress.gvt,
                   progress.transitions - MIN(progress.transitions, run->summary.resumed_transitions), progress.undone,
                   seconds, &line);
    job_notify(run->job, &line);
    bytes_free(&line);
    /* For whoever follows a slow run through a pipe, or in its partial files. */
    row_writing_drain(&run->output);
    run->progress_due = seconds + MIN(MAX(seconds / 4, FIRST_PROGRESS_SECONDS), LONGEST_PROGRESS_SECONDS);
}

void run_attend(struct run *run, double now) {
    const struct run_config *config = &run->config;
    if (!run->owes_pause && config->wants_pause)
        run->owes_pause = config->wants_pause(config->pause_argument, run);
    run->owes_checkpoint = checkpointing_is_due(&run->checkpointing, now);
    if (!run->owes_review)
        run->owes_review = rebalancing_wants_review(run, now);
    if (run->owes_pause || run->owes_checkpoint || run->owes_review || sampling_wants_pause(run, now))
        lp_request_pause(run->lp);
    const double seconds = run->summary.simulate_seconds + now - run->simulating_since;
    if (seconds >= run->progress_due && !run->job->is_hosted && !run->job->held_notices)
        show_progress(run, seconds);
}

/* What any one rank may know when the main loop returns, and all must. The greatest value counts. */
enum fact {
    NEXT_EVENT_NEGATED,
    ROOT_OUTPUTS,
    IS_PAUSED,
    HAS_STOPPED,
    OWES_PAUSE,
    OWES_CHECKPOINT,
    OWES_REVIEW,
    HAS_PROBLEM,
    FACTS
};

/* The problem of the output comes first, since a rank that aborts may only be answering to it. */
static enum run_state fail(struct run *run) {
    const bytes *problem = run->output.problem.count > 0 ? &run->output.problem : lp_abort_reason(run->lp);
    bytes_append_all(&run->job->problem, problem);
    job_agree(run->job);
    return RUN_FAILED;
}

/* RUN_READY if it has only paused for a checkpoint, a review or its files. */
static enum run_state simulate(struct run *run, uint64_t earlier_root_outputs) {
    /* Only now that the run is known to go on. */
    if (run->is_review_due)
        rebalancing_review(run);
    run->has_just_moved = false;
    lp_run_until(run->lp, run->until);
    const double start = clock_seconds();
    const enum lp_activity activity = main_loop(run);
    run->seconds_on_ranks[run->ownership->ranks] += clock_seconds() - start;
    writers_settle(&run->output, &run->job->world);
    int64_t facts[FACTS] = {[NEXT_EVENT_NEGATED] = -lp_next_tick(run->lp),
                            [ROOT_OUTPUTS] = run->output.root_output_count > earlier_root_outputs,
                            [IS_PAUSED] = activity == LP_PAUSED,
                            [HAS_STOPPED] = lp_ended(run->lp) == ENDED_STOPPED,
                            [OWES_PAUSE] = run->owes_pause,
                            [OWES_CHECKPOINT] = run->owes_checkpoint,
                            [OWES_REVIEW] = run->owes_review,
                            [HAS_PROBLEM] = run->output.problem.count + lp_abort_reason(run->lp)->count > 0};
    world_max(&run->job->world, facts, FACTS);
    run->owes_pause = run->owes_checkpoint = run->owes_review = false;
    run->is_review_due = facts[OWES_REVIEW];
    run->next_event = -facts[NEXT_EVENT_NEGATED];
    run->has_root_outputs = facts[ROOT_OUTPUTS];
    if (facts[HAS_PROBLEM])
        return fail(run);
    if (!sampling_write(run, facts[HAS_STOPPED]))
        return RUN_FAILED;
    if (!facts[IS_PAUSED])
        return facts[HAS_STOPPED] ? RUN_STOPPED : RUN_REACHED;
    if (facts[OWES_CHECKPOINT] && !checkpointing_write(&run->checkpointing, run->lp, run->guard))
        return run->job->problem.count > 0 ? RUN_FAILED : RUN_SUSPENDED;
    return facts[OWES_PAUSE] ? RUN_PAUSED : RUN_READY;
}

enum run_state run_advance(struct run *run, wd_time until) {
    assert(run->state == RUN_READY || run->state == RUN_PAUSED || run->state == RUN_REACHED);
    assert(until >= run->until && until <= run->job->model->until);
    const uint64_t root_outputs = run->output.root_output_count;
    run->until = until;
    run->simulating_since = clock_seconds();
    do
        run->state = simulate(run, root_outputs);
    while (run->state == RUN_READY);
    run->summary.simulate_seconds += clock_seconds() - run->simulating_since;
    return run->state;
}

void run_free(struct run *run) {
    if (!run)
        return;
    if (run->guard)
        crash_guard_free(run->guard);
    lp_free(run->lp);
    sampling_free(&run->sampling);
    world_transport_free(run->transport);
    ownership_free(run->ownership);
    rebalancing_free(&run->rebalancing);
    free(run->seconds_on_ranks);
    observation_free(run->observation);
    explanation_free(&run->summary.explanation);
    checkpointing_free(&run->checkpointing);
    output_free(&run->output);
    free(run->trace_plan.chosen);
    free(run->cut_of_move.chain.items);
    free(run);
}
