/* What all commands share. A command reads its options, calls the library, and leaves a printout or a problem. */
#pragma once

#include "options/arguments.h"
#include "options/values.h"

struct invocation {
    struct job job;
    const char *const *words; /* after the command's name, and then NULL */
    const struct command *command;
    struct model_config model_config;
    bytes printout; /* the first rank prints it when the command returns, and then the job's problem */
};

struct command {
    const char *name, *help;
    void (*run)(struct invocation *invocation);
    bool is_parallel; /* otherwise only the first rank runs it */
};

struct arguments invocation_arguments(const struct invocation *invocation);
/* Reads the command's own options and the common ones, and builds the model. False if the command should return. */
bool invocation_load(struct invocation *invocation, const struct command_option *options);
void invocation_free(struct invocation *invocation);

void run_command(struct invocation *invocation);
void sweep_command(struct invocation *invocation);
void federate_command(struct invocation *invocation);
void check_command(struct invocation *invocation);
void partition_command(struct invocation *invocation);
void profile_command(struct invocation *invocation);
void critical_path_command(struct invocation *invocation);
void describe_command(struct invocation *invocation);
void verify_command(struct invocation *invocation);
