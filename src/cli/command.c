#include "cli/command.h"

struct arguments invocation_arguments(const struct invocation *invocation) {
    return (struct arguments){invocation->command->name, invocation->command->help, invocation->words};
}

bool invocation_load(struct invocation *invocation, const struct command_option *options) {
    return arguments_read(&invocation->job, invocation_arguments(invocation), options, &invocation->model_config) &&
           job_load(&invocation->job, &invocation->model_config);
}

void invocation_free(struct invocation *invocation) {
    job_free(&invocation->job);
    model_config_free(&invocation->model_config);
    bytes_free(&invocation->printout);
}
