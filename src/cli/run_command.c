#include "cli/command.h"
#include "options/run_options.h"
#include "run/resumption.h"
#include "run/run.h"

static void simulate(struct job *job, const struct run_options *options, bytes *printout) {
    struct run *run = run_open(job, &options->run);
    if (!run)
        return;
    run_advance(run, job->model->until);
    if (run_conclude(run)) {
        run_mention_unkept_records(run);
        (options->json ? summary_print_json : summary_print)(&run->summary, printout);
    }
    run_free(run);
}

void run_command(struct invocation *invocation) {
    struct job *job = &invocation->job;
    struct checkpoint_signals signals;
    checkpoint_signals_catch(&signals);
    struct run_options options = {.run.checkpoint.heeds_signals = true};
    struct resumption resumption = {0};
    if (run_options_read(job, invocation_arguments(invocation), CHECKPOINTS_WRITTEN_AND_READ, NULL, &options) &&
        resumption_complete(&resumption, job, &options.model, &options.run) && job_load(job, &options.model) &&
        resumption_check_trunk(job, &options.model, &options.run))
        simulate(job, &options, &invocation->printout);
    resumption_free(&resumption);
    model_config_free(&options.model);
    checkpoint_signals_release(&signals);
}
