#include "cli/command.h"
#include "run/placement.h"
#include "run/profiling.h"

#include <inttypes.h>

static void save(struct invocation *invocation, const struct profile *profile, struct staged_file *file) {
    const struct model *model = invocation->job.model;
    bytes text = {0};
    profile_print(profile, model, &text);
    uint64_t transitions = 0;
    for (uint32_t place = 0; place < model->root->atomics; place++)
        transitions += profile->activities[place].transitions;
    if (job_publish_output(&invocation->job, file, &text))
        bytes_printf(&invocation->printout,
                     "%s: recorded %" PRIu64 " transitions of %" PRIu32 " atomics, and messages between %zu pairs\n",
                     model->definition->name, transitions, model->root->atomics, profile->exchanges.count);
    bytes_free(&text);
}

void profile_command(struct invocation *invocation) {
    struct job *job = &invocation->job;
    const char *output = NULL;
    const char *method = NULL;
    const char *memory = NULL;
    const struct command_option options[] = {
        {"output", "FILE", "where the profile goes; without --until it covers the start of the run", &output},
        {"partition", "METHOD", PLACEMENT_METHODS, &method},
        {"memory", "SIZE", "each rank's budget, such as 256M; default: its share of the node", &memory},
        {0}};
    struct profiling profiling = {.heeds_failure = true};
    if (!invocation_load(invocation, options) || !read_size(job, "--memory", memory, &profiling.memory))
        return;
    if (!output) {
        job_fail(job, STATUS_BAD_INPUT, "profile needs --output FILE");
        return;
    }
    profiling.placement = read_placement(method, NULL);
    profiling.is_short = !invocation->model_config.until;
    const bool is_first = job->world.rank == 0;
    struct staged_file file = {0};
    struct profile profile = {0};
    placement_protect_inputs(job, profiling.placement);
    if (is_first)
        job_open_output(job, "--output", output, &file);
    if (job_agree(job) && record_profile(job, profiling, &profile)) {
        if (is_first)
            save(invocation, &profile, &file);
        job_agree(job);
    }
    staged_file_discard(&file);
    staged_file_free(&file);
    profile_free(&profile);
}
