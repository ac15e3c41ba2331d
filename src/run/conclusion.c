/* Ends a run: its totals, its results, its files and its summary. */
#include "base/simulated.h"
#include "output/report.h"
#include "run/machine_memory.h"
#include "run/run.h"

#include <assert.h>

struct totals run_totals(struct run *run) {
    struct totals own = totals_of(run->lp);
    own.counts.gvt_rounds += run->retired_counts.gvt_rounds;
    lp_counts_add(&own.counts, run->retired_counts);
    /* A logical process that has just been put in place does not know that the run is paused. */
    if (run->state == RUN_PAUSED)
        own.ended = ENDED_CHECKPOINT;
    return totals_gather(&run->job->world, own);
}

/* Only the first rank's output can have a problem. */
static bool is_output_sound(struct run *run) {
    if (run->output.problem.count > 0)
        job_fail(run->job, STATUS_FAILED, "%s", bytes_text(&run->output.problem));
    return job_agree(run->job);
}

/* The number of working ranks that the run had for longest. */
static uint32_t active_ranks(const struct run *run) {
    uint32_t active = run->ownership->ranks;
    for (uint32_t ranks = 1; ranks <= run->job->world.ranks; ranks++)
        if (run->seconds_on_ranks[ranks] > run->seconds_on_ranks[active])
            active = ranks;
    return active;
}

static void total_up(struct run *run) {
    const struct totals totals = run_totals(run);
    struct summary *summary = &run->summary;
    summary->ending = totals_ending(&totals);
    summary->end_time = totals_end_time(&totals, run->until);
    summary->transitions_hash = totals.digest;
    summary->active_ranks = active_ranks(run);
    summary->rebalances = run->replacements;
    summary->rolled_back = totals.counts.undone;
    summary->remote_messages = totals.counts.remote_messages;
    summary->anti_messages = totals.counts.anti_messages;
    summary->gvt_rounds = totals.counts.gvt_rounds;
}

static bool checkpoint_at_until(struct run *run) {
    if (run->config.checkpoint.folder && run->summary.ending.ended == ENDED_UNTIL)
        checkpointing_write(&run->checkpointing, run->lp, run->guard);
    return run->job->problem.count == 0;
}

static bool collect_results(struct run *run) {
    const struct job *job = run->job;
    struct reporter reporter;
    /* After a checkpoint the files go on in the resumed run. */
    reporter_init(&reporter, job->model,
                  (struct wanted_effects){.files = run->config.out && run->summary.ending.ended != ENDED_CHECKPOINT});
    if (run->summary.ending.ended == ENDED_PASSIVE)
        reporter.context.passive_until = run->until;
    crash_guard_watch(run->guard, &reporter.context);
    reporter_run(&reporter, &job->world, lp_population(run->lp), run->summary.end_time, &run->output.sink);
    crash_guard_watch(run->guard, NULL);
    run->unkept_file = MAX(run->unkept_file, reporter.context.unkept_file);
    reporter_free(&reporter);
    run->output.results.end_time = run->summary.end_time;
    if (job->world.rank == 0 && !run->output.sink.broken) {
        results_summarize(&run->output.results);
        run->summary.digest = run->summary.transitions_hash + results_hash(&run->output.results);
    }
    /* Only the first rank has the results, and the others add nothing. */
    world_sum(&job->world, &run->summary.digest, 1);
    return is_output_sound(run);
}

static void measure(struct run *run) {
    const struct world *world = &run->job->world;
    struct summary *summary = &run->summary;
    summary->total_rss_bytes = peak_resident_bytes() / (IS_SIMULATED ? summary->ranks : 1);
    int64_t peak = (int64_t)summary->total_rss_bytes;
    world_sum(world, &summary->total_rss_bytes, 1);
    world_max(world, &peak, 1);
    summary->peak_rss_bytes = (uint64_t)peak;
    struct time_account account = lp_time_account(run->lp);
    time_account_add(&account, &run->retired_time);
    /* What the kernel did not see went to checkpoints, and to waiting for the other ranks around them. */
    account.seconds[SPENT_IDLE] += MAX(summary->simulate_seconds - time_account_total(&account), 0);
    /* Blame is the last logical process's alone: that of earlier ones was for partitions that are gone. */
    summary->explanation = explanation_gather(world, account, lp_blame(run->lp), run->job->is_oversubscribed);
    summary->explanation.sleeping_ranks = summary->ranks - summary->active_ranks;
}

bool run_conclude(struct run *run) {
    assert(run->state != RUN_READY && run->state != RUN_CONCLUDED);
    bool is_sound = run->state != RUN_FAILED;
    if (is_sound) {
        total_up(run);
        is_sound = checkpoint_at_until(run) && collect_results(run);
    }
    output_close(&run->output, is_sound && run->summary.ending.ended != ENDED_CHECKPOINT);
    job_notify(run->job, &run->output.notices);
    is_sound = is_sound && is_output_sound(run);
    if (is_sound)
        measure(run);
    run->state = RUN_CONCLUDED;
    return is_sound;
}

void run_mention_unkept_records(struct run *run) {
    if (run->config.out)
        return;
    int64_t file = MAX(run->unkept_file, lp_context(run->lp)->unkept_file);
    world_max(&run->job->world, &file, 1);
    bytes line = {0};
    if (file > 0)
        bytes_printf(&line, "the model's records, such as those of %s, are not kept; give --out DIR to keep them",
                     run->job->model->files.items[file - 1].name);
    job_notify(run->job, &line);
    bytes_free(&line);
}
