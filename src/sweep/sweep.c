#include "sweep/sweep.h"

#include "base/clock.h"
#include "base/simulated.h"
#include "input/input.h"
#include "run/machine_memory.h"
#include "sweep/tables.h"
#include "sweep/team.h"
#include "transport/teams.h"

#include <sys/stat.h>

struct sweep {
    struct job *job;
    const struct sweep_config *config;
    struct teams teams;
    struct runner runner;

    /* On the first rank. */
    struct design design;
    struct tables tables;
    struct journal journal;
    struct schedule schedule;
    bytes notices;
};

/* Every run will want the bytes of a pipe, which can be read only here and only once. */
static void note_possible_input(struct sweep *sweep, wd_builder *builder, const char *text) {
    struct stat status;
    if (stat(text, &status) != 0)
        return;
    job_protect_input(sweep->job, text);
    if (S_ISFIFO(status.st_mode) || (S_ISREG(status.st_mode) && !is_lasting_file(text)))
        wd_reader_open(builder, text);
}

static void draft(wd_builder *builder, void *argument) {
    struct sweep *sweep = argument;
    const struct sweep_config *config = sweep->config;
    const struct drafting drafting = {builder, &sweep->design, MAX(config->replications, config->most_replications)};
    if (config->design_path)
        design_add_file(&drafting, config->design_path);
    for (size_t i = 0; i < config->list_count; i++)
        design_add_list(&drafting, config->lists[i]);
    const struct model *model = builder->model;
    job_protect_input(sweep->job, config->design_path);
    job_protect_input(sweep->job, sweep->job->model_path);
    for (size_t i = 0; i < model->texts.count; i++)
        note_possible_input(sweep, builder, model->texts.items[i]);
    file_hashes_adopt(&sweep->schedule.hashes, model);
    sweep->schedule.program = hash_program(model);
    bytes_append_all(&sweep->notices, &model->notices);
}

/* Collective. No code of the model runs yet. */
static bool read_design(struct sweep *sweep) {
    struct job *job = sweep->job;
    if (!job_find_model(job, &sweep->config->model))
        return false;
    bytes pipes = {0};
    if (job->world.rank == 0) {
        struct model_request request = job->request;
        request.share = NULL;
        request.cache = &sweep->runner.inputs;
        if (!model_inspect(&request, draft, sweep, &job->problem))
            job->status = STATUS_BAD_INPUT;
        job_notify(job, &sweep->notices);
        if (job->world.ranks > 1)
            input_cache_export_pipes(&sweep->runner.inputs, &pipes);
    }
    world_broadcast(&job->world, 0, &pipes);
    if (job->world.rank != 0)
        input_cache_import_pipes(&sweep->runner.inputs, &pipes);
    bytes_free(&pipes);
    return job_agree(job);
}

/* Collective. The first team does it for all. */
static bool check_trunk(struct sweep *sweep) {
    struct job *job = sweep->job;
    const struct model_config *model = &sweep->config->model;
    sweep->schedule.first_seed = model->has_seed ? model->seed : DEFAULT_SEED;
    if (!model->is_branch)
        return true;
    if (team_of(sweep->teams, job->world.rank) == 0)
        runner_check_trunk(&sweep->runner, job, &sweep->schedule.first_seed);
    if (job->world.rank != 0)
        sweep->runner.checkpoint = 0;
    world_sum(&job->world, &sweep->runner.checkpoint, 1);
    return job_agree(job);
}

static void tell_of_schedule(struct sweep *sweep) {
    const struct schedule *schedule = &sweep->schedule;
    const char *folder = sweep->config->out;
    if (schedule->repeated > 0)
        bytes_printf(
            &sweep->notices,
            "%zu of the %zu points repeat earlier ones, with the same seeds; for other seeds, give --replications\n",
            schedule->repeated, schedule->point_count);
    if (schedule->reused > 0)
        bytes_printf(&sweep->notices, "%s already holds %zu of the runs\n", folder, schedule->reused);
    if (schedule->outdated > 0)
        bytes_printf(&sweep->notices, "an input has changed since %zu of the runs in %s, so they are done again\n",
                     schedule->outdated, folder);
    if (sweep->journal.foreign > 0 && schedule->reused < schedule->wanted)
        bytes_printf(&sweep->notices, "the program has changed since %zu of the runs in %s, so they are not used\n",
                     sweep->journal.foreign, folder);
    job_notify(sweep->job, &sweep->notices);
}

/* On the first rank. */
static void open_books(struct sweep *sweep) {
    struct job *job = sweep->job;
    struct schedule *schedule = &sweep->schedule;
    const char *folder = sweep->config->out;
    if (!make_folders(folder, &job->problem) || !tables_open(&sweep->tables, job, folder) ||
        !journal_open(&sweep->journal, job, folder, schedule->program))
        return;
    schedule->config = sweep->config;
    schedule->design = &sweep->design;
    schedule->journal = &sweep->journal;
    schedule->checkpoint = sweep->runner.checkpoint;
    schedule_begin(schedule);
    tell_of_schedule(sweep);
}

static void explain_failures(const struct sweep *sweep, bool has_tables) {
    const struct schedule *schedule = &sweep->schedule;
    struct job *job = sweep->job;
    if (has_tables)
        job_fail(job, STATUS_FAILED, "%zu of %zu runs failed, and runs.csv has each one's cause. The first, with ",
                 schedule->failed, schedule->ended);
    else
        job_fail(job, STATUS_BAD_INPUT, "every run was refused. The first, with ");
    for (size_t point = 0; point < schedule->point_count; point++) {
        for (uint32_t replication = 0; replication < schedule->points[point].ended; replication++) {
            const char *cause = slip_find(schedule_outcome(schedule, point, replication), CAUSE_SUBJECT, "");
            if (!cause)
                continue;
            schedule_print_run(schedule, point, replication, &job->problem);
            bytes_printf(&job->problem, ": %s", cause);
            return;
        }
    }
}

static bool has_any_run_figure(const struct schedule *schedule, const char *name) {
    for (size_t point = 0; point < schedule->point_count; point++)
        for (uint32_t replication = 0; replication < schedule->points[point].ended; replication++)
            if (outcome_figure(schedule_outcome(schedule, point, replication), name))
                return true;
    return false;
}

/* A model declares no results, so a mistyped name shows only once runs have ended. */
static bool require_figure(const struct sweep *sweep, const char *option, const char *name) {
    const struct schedule *schedule = &sweep->schedule;
    return schedule->failed == schedule->ended || has_any_run_figure(schedule, name) ||
           job_fail(sweep->job, STATUS_BAD_INPUT,
                    "%s: no run has a result \"%s\"; the header of %s/runs.csv names those that there are", option,
                    name, sweep->config->out);
}

static bool require_named_figures(const struct sweep *sweep) {
    const struct sweep_config *config = sweep->config;
    for (size_t i = 0; i < config->precisions.count; i++)
        if (!require_figure(sweep, "--precision", config->precisions.items[i].result))
            return false;
    for (size_t i = 0; i < config->shown_count; i++)
        if (!require_figure(sweep, "--show", config->shown[i]))
            return false;
    return true;
}

static void judge_precision(struct sweep *sweep) {
    const struct schedule *schedule = &sweep->schedule;
    size_t imprecise = 0;
    for (size_t point = 0; point < schedule->point_count; point++)
        imprecise += !schedule->points[point].is_precise;
    if (imprecise > 0)
        bytes_printf(&sweep->notices,
                     "%zu of %zu points fall short of --precision, as they lack the result or have reached "
                     "--max-replications %u; see the column \"precise\" of summary.csv\n",
                     imprecise, schedule->point_count, schedule->most_replications);
    job_notify(sweep->job, &sweep->notices);
}

/* On the first rank, once all runs have ended. */
static void conclude(struct sweep *sweep, bytes *printout) {
    const struct schedule *schedule = &sweep->schedule;
    /* That is bad input rather than a result, and must not replace the tables of an earlier sweep. */
    if (schedule->refused == schedule->ended) {
        if (journal_finish(&sweep->journal))
            explain_failures(sweep, false);
        return;
    }
    if (!tables_write(&sweep->tables, sweep->job, schedule, printout))
        return;
    bytes_printf(printout, "%zu run%s in %.3f s on %u rank%s; see %s/runs.csv and summary.csv\n", schedule->ended,
                 schedule->ended == 1 ? "" : "s", clock_seconds() - sweep->job->started, sweep->teams.ranks,
                 sweep->teams.ranks == 1 ? "" : "s", sweep->config->out);
    if (!require_named_figures(sweep))
        return;
    judge_precision(sweep);
    if (schedule->failed > 0)
        explain_failures(sweep, true);
}

static void carry_out(struct sweep *sweep, bytes *printout) {
    struct job *job = sweep->job;
    if (job->world.rank == 0)
        open_books(sweep);
    if (!job_agree(job))
        return;
    if (job->world.rank != 0) {
        team_work(job, &sweep->runner, NULL);
        return;
    }
    struct dealer dealer = dealer_new(job, &sweep->schedule, sweep->teams);
    team_work(job, &sweep->runner, &dealer);
    if (job->problem.count == 0)
        conclude(sweep, printout);
}

void sweep_run(struct job *job, const struct sweep_config *config, bytes *printout) {
    const struct world *world = &job->world;
    const struct teams teams = {(uint32_t)MAX(world->ranks / config->ranks_per_run, 1), world->ranks};
    struct sweep sweep = {job, config, teams, {job, config, WORLD_ALONE, config->run.memory}, .journal.descriptor = -1};
    if (teams.count < teams.ranks)
        sweep.runner.team = world_split(world, team_of(teams, world->rank));
    if (sweep.runner.memory == 0)
        sweep.runner.memory = default_memory_budget(IS_SIMULATED ? world->ranks : world->node_ranks);
    if (read_design(&sweep) && check_trunk(&sweep)) {
        carry_out(&sweep, printout);
        job_agree(job);
    }
    schedule_free(&sweep.schedule);
    journal_close(&sweep.journal);
    tables_close(&sweep.tables);
    design_free(&sweep.design);
    bytes_free(&sweep.notices);
    runner_free(&sweep.runner);
    world_leave(&sweep.runner.team);
}
