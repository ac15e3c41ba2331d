#include "cli/command.h"
#include "federation/federate.h"
#include "federation/names.h"
#include "options/run_options.h"

static bool has_required_options(struct job *job, const struct federate_config *config) {
    if (!config->address || !config->federation || !config->federation[0])
        return job_fail(job, STATUS_BAD_INPUT,
                        "federate needs --rti ADDRESS and --federation NAME, or --write-fom FILE");
    if (!is_utf8(config->federation))
        return job_fail(job, STATUS_BAD_INPUT, "--federation: \"%s\" is not UTF-8", config->federation);
    if (config->partners && !is_utf8(config->partners))
        return job_fail(job, STATUS_BAD_INPUT, "--partners: \"%s\" is not UTF-8", config->partners);
    return true;
}

void federate_command(struct invocation *invocation) {
    struct job *job = &invocation->job;
    struct federate_config config = {0};
    const char *patience = NULL;
    const char *fom = NULL;
    const struct command_option own[] = {
        {"rti", "ADDRESS", "where the RTI is, in its own form, such as rti://127.0.0.1:14321", &config.address},
        {"federation", "NAME", "the federation to join, or to create", &config.federation},
        {"name", "NAME", "this federate's; default: the model's", &config.name},
        {"partners", "NAMES", "start once these have joined, as in a,b, or none; default: when another says so",
         &config.partners},
        {"lookahead", "TIME", "delay all outputs so that the lookahead is at least this", &config.lookahead},
        {"map", "FILE", "fit the root's ports to other interactions, or to objects", &config.mapping},
        {"patience", "WALL_TIME", "fail if any wait for the others takes longer, such as 90s", &patience},
        {"rti-module", "FILE", "the module that speaks to the RTI; default: the one built with warpdevs",
         &config.module},
        {"write-fom", "FILE", "only write the model's FOM module, which needs no RTI", &fom},
        {0}};
    struct run_options options = {0};
    if (run_options_read(job, invocation_arguments(invocation), CHECKPOINTS_UNUSED, own, &options) &&
        read_wall_time(job, "--patience", patience, &config.patience) && (fom || has_required_options(job, &config)) &&
        job_load(job, &options.model)) {
        if (config.partners && strcmp(config.partners, "none") == 0)
            config.partners = "";
        if (fom)
            federate_write_fom(job, &config, fom);
        else
            federate_run(job, &config, &options.run, options.json, &invocation->printout);
    }
    model_config_free(&options.model);
}
