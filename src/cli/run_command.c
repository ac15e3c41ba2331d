#include "base/clock.h"
#include "base/simulated.h"
#include "output/report.h"
#include "run/machine_memory.h"
#include "run/main_loop.h"
#include "run/placement.h"
#include "run/run.h"

static bool create_logical_process(struct run *run) {
    struct invocation *invocation = run->invocation;
    size_t budget = default_memory_budget(IS_SIMULATED ? invocation->world.ranks : invocation->world.node_ranks);
    uint32_t *owners = NULL;
    if (!invocation_read_size(invocation, "--memory", run->memory, &budget) || !model_may_fit(invocation, budget) ||
        !place_atomics(invocation, (struct placement){run->partition, run->profile, budget, run->guard}, &owners))
        return false;
    run->transport = world_transport_new(&invocation->world);
    const struct lp_options options = {.model = invocation->model,
                                       .owners = owners,
                                       .transport = run->transport,
                                       .sink = &run->output.sink,
                                       .observers = run->observers,
                                       .max_chain = invocation->max_chain,
                                       .memory_budget = budget,
                                       .may_pause = run->checkpointing.folder};
    bool is_bad_input = false;
    run->lp = lp_new(&options, &invocation->problem, &is_bad_input);
    free(owners);
    invocation->status = is_bad_input ? STATUS_BAD_INPUT : STATUS_DONE;
    return invocation_agree(invocation);
}

/* Collective. Only the first rank's output can have a problem. */
static bool is_output_sound(struct run *run) {
    struct invocation *invocation = run->invocation;
    if (run->output.problem.count > 0) {
        invocation->problem.count = 0;
        invocation_fail(invocation, STATUS_FAILED, "%s", bytes_text(&run->output.problem));
    }
    return invocation_agree(invocation);
}

static bool open_output(struct run *run) {
    struct invocation *invocation = run->invocation;
    const struct checkpointing *checkpointing = &run->checkpointing;
    const struct output_paths paths = {run->tracing.file, run->out, checkpointing->folder,
                                       checkpointing->resume ? &checkpointing->resumed.files : NULL, run->tracing.plan};
    if (invocation->world.rank == 0 && invocation_spares_model(invocation, "--trace", run->tracing.file) &&
        output_open(&run->output, paths))
        invocation_notify(invocation, &run->output.notices);
    return is_output_sound(run);
}

static void total_up(struct run *run) {
    const struct world *world = &run->invocation->world;
    const struct population *population = lp_population(run->lp);
    const struct lp_counts counts = lp_counts(run->lp);
    const enum ended ended = lp_ended(run->lp);
    uint64_t sums[] = {counts.internal,        counts.external,      counts.undone,
                       counts.remote_messages, counts.anti_messages, population_digest(population),
                       ended == ENDED_UNTIL};
    world_sum(world, sums, LENGTH(sums));
    struct summary *summary = &run->summary;
    summary->ending = (struct ending){sums[6] > 0 ? ENDED_UNTIL : ended, sums[0], sums[1]};
    summary->resumed_transitions = run->checkpointing.resumed.internal + run->checkpointing.resumed.external;
    summary->rolled_back = sums[2];
    summary->remote_messages = sums[3];
    summary->anti_messages = sums[4];
    summary->digest = sums[5];
    summary->gvt_rounds = counts.gvt_rounds;
    summary->end_time = sums[6] > 0 ? summary->model->until : population_last_transition(population);
    world_max(world, &summary->end_time, 1);
}

static bool collect_results(struct run *run) {
    const struct model *model = run->invocation->model;
    struct reporter reporter;
    /* After a checkpoint the files go on in the resumed run. */
    reporter_init(&reporter, model,
                  (struct observers){.files = run->out && run->summary.ending.ended != ENDED_CHECKPOINT});
    crash_guard_watch(run->guard, &reporter.context);
    reporter_run(&reporter, &run->invocation->world, lp_population(run->lp), run->summary.end_time, &run->output.sink);
    crash_guard_watch(run->guard, NULL);
    reporter_free(&reporter);
    run->output.results.end_time = run->summary.end_time;
    if (run->invocation->world.rank == 0 && !run->output.sink.broken)
        results_summarize(&run->output.results);
    return is_output_sound(run);
}

static void print_summary(struct run *run) {
    struct summary *summary = &run->summary;
    summary->total_rss_bytes = peak_resident_bytes() / (IS_SIMULATED ? summary->ranks : 1);
    int64_t peak = (int64_t)summary->total_rss_bytes;
    world_sum(&run->invocation->world, &summary->total_rss_bytes, 1);
    world_max(&run->invocation->world, &peak, 1);
    summary->peak_rss_bytes = (uint64_t)peak;
    const struct run_time time = {summary->simulate_seconds, run->busy_seconds};
    summary->explanation = explanation_gather(&run->invocation->world, lp_time_account(run->lp, time),
                                              lp_blame(run->lp), run->invocation->is_oversubscribed);
    (run->json ? summary_print_json : summary_print)(summary, &run->invocation->printout);
    explanation_free(&summary->explanation);
}

void run_conclude(struct run *run) {
    struct invocation *invocation = run->invocation;
    world_transport_free(run->transport);
    run->transport = NULL;

    bytes_append_all(&invocation->problem, lp_abort_reason(run->lp));
    bool completed = is_output_sound(run);
    if (completed)
        total_up(run);
    if (completed && run->checkpointing.folder && run->summary.ending.ended == ENDED_UNTIL)
        checkpointing_write(&run->checkpointing, run->lp);
    completed = completed && invocation->problem.count == 0 && collect_results(run);
    output_close(&run->output, completed && run->summary.ending.ended != ENDED_CHECKPOINT);
    if (completed && is_output_sound(run))
        print_summary(run);
}

static bool load(struct run *run) {
    enum { CHECKPOINT_OPTIONS = 3 }; /* come first, and are not a host's */
    const struct command_option options[] = {
        {"checkpoint", "DIR", "keep a checkpoint here: now and then, on SIGUSR1 and SIGUSR2, and at --until",
         &run->checkpointing.folder},
        {"checkpoint-every", "WALL_TIME", "as 90s, 15m or 1:30:00; default 10m", &run->checkpointing.every},
        {"resume", "DIR", "go on from the checkpoint there", &run->checkpointing.resume},
        {"json", NULL, "print one JSON object", &run->json},
        {"trace", "FILE", "write every output and transition as CSV, or as VCD to NAME.vcd", &run->tracing.file},
        {"trace-only", "PATHS", "trace only at and below these, as in pod0/host[3],pod*/switch", &run->tracing.paths},
        {"trace-from", "TIME", "trace from this time on", &run->tracing.from},
        {"trace-until", "TIME", "trace until just before this time", &run->tracing.until},
        {"trace-format", "FORMAT", "csv or vcd, whatever the file's name", &run->tracing.format},
        {"out", "DIR", "write the model's own files here", &run->out},
        {"partition", "METHOD", PLACEMENT_METHODS, &run->partition},
        {"profile", "FILE", "guide auto with this file from the profile command", &run->profile},
        {"memory", "SIZE", "each rank's budget, such as 256M; default: its share of the node", &run->memory},
        {0}};
    struct invocation *invocation = run->invocation;
    return invocation_load(invocation, options + (invocation->is_hosted ? CHECKPOINT_OPTIONS : 0)) &&
           tracing_plan(&run->tracing, invocation) &&
           (invocation->is_hosted || checkpointing_begin(&run->checkpointing));
}

bool run_start(struct run *run) {
    struct invocation *invocation = run->invocation;
    if (!load(run))
        return false;
    run->observers = (struct observers){.trace = run->tracing.file, .files = run->out, .plan = run->tracing.plan};
    output_init(&run->output, invocation->model, invocation->max_chain);
    run->guard = invocation->is_hosted ? NULL : crash_guard_new(invocation->program);
    if (!create_logical_process(run) ||
        (run->checkpointing.resume && !checkpointing_resume(&run->checkpointing, run->lp)) || !open_output(run))
        return false;
    crash_guard_watch(run->guard, lp_context(run->lp));
    if (!run->checkpointing.resume)
        lp_initialise(run->lp);
    invocation_agree(invocation); /* so that all start together */
    run->summary = (struct summary){.model = invocation->model,
                                    .results = &run->output.results,
                                    .ranks = invocation->world.ranks,
                                    .setup_seconds = clock_seconds() - invocation->started};
    return true;
}

void run_free(struct run *run) {
    if (run->guard)
        crash_guard_free(run->guard);
    lp_free(run->lp);
    world_transport_free(run->transport);
    if (run->output.model)
        output_free(&run->output);
    free(run->tracing.plan.chosen);
}

void run_command(struct invocation *invocation) {
    struct run run = {.invocation = invocation};
    checkpointing_init(&run.checkpointing, invocation, &run.output);
    if (run_start(&run)) {
        const double start = clock_seconds();
        run.busy_seconds = simulate(invocation, run.lp, run.transport, &run.checkpointing);
        run.summary.simulate_seconds = clock_seconds() - start;
        run_conclude(&run);
    }
    run_free(&run);
    checkpointing_free(&run.checkpointing);
}
