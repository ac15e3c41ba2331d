/* Picks the command, and prints what it leaves. */
#include "cli/command.h"

#include <errno.h>
#include <stdio.h>

static void models_command(struct invocation *invocation) {
    if (invocation->words[0])
        job_fail(&invocation->job, STATUS_BAD_INPUT, "models takes no arguments; to see one model, use describe");
    for (const wd_model *const *model = invocation->job.models; !invocation->words[0] && *model; model++)
        bytes_printf(&invocation->printout, "%-12s %s\n", (*model)->name, (*model)->help ? (*model)->help : "");
}

static const struct command commands[] = {
    {"run", "simulate a model, alone or under mpirun", run_command, true},
    {"verify", "explore all states, to find deadlocks and prove properties", verify_command},
    {"check", "compare the reference coordinator with the kernel under forced rollbacks", check_command},
    {"partition", "place a model's atomics on any number of ranks, and report balance and cut", partition_command},
    {"profile", "record each atomic's work and messages, to guide partitioning", profile_command, true},
    {"critical-path", "find the limit on a model's speedup, from a sequential run", critical_path_command},
    {"describe", "show a model's parameters, hierarchy and sizes", describe_command},
    {"models", "list the built-in models", models_command},
};

static void print_usage(const char *program, bytes *text) {
    bytes_printf(text, "Usage: %s COMMAND [MODEL] [OPTION...]\n\n", program);
    for (size_t i = 0; i < LENGTH(commands); i++)
        bytes_printf(text, "  %-14s %s\n", commands[i].name, commands[i].help);
    bytes_printf(text, "\nMODEL is a built-in's name or a model file. For options, see %s COMMAND --help.", program);
}

static void dispatch(struct invocation *invocation, const char *name) {
    for (size_t i = 0; i < LENGTH(commands); i++)
        if (strcmp(commands[i].name, name) == 0)
            invocation->command = &commands[i];
    if (invocation->command && invocation->command->is_parallel) {
        invocation->command->run(invocation);
    } else if (invocation->command && invocation->job.world.rank == 0) {
        const struct world world = invocation->job.world;
        invocation->job.world = WORLD_ALONE;
        invocation->command->run(invocation);
        invocation->job.world = world;
    } else if (strcmp(name, "--version") == 0) {
        bytes_append_text(&invocation->printout, "warpdevs " WD_VERSION "\n");
    } else if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_usage(invocation->job.program, &invocation->printout);
        bytes_append_char(&invocation->printout, '\n');
    } else if (!invocation->command) {
        job_fail(&invocation->job, STATUS_BAD_INPUT, name[0] ? "there is no command \"%s\"\n" : "no command%s\n", name);
        print_usage(invocation->job.program, &invocation->job.problem);
    }
}

static void print_outcome(struct invocation *invocation) {
    if (fputs(bytes_text(&invocation->printout), stdout) == EOF || fflush(stdout) != 0)
        job_fail(&invocation->job, STATUS_FAILED, "cannot write to standard output: %s", strerror(errno));
    if (invocation->job.problem.count > 0)
        (void)fprintf(stderr, "%s: %s\n", invocation->job.program, bytes_text(&invocation->job.problem));
}

int wd_main(int argc, char **argv, const wd_model *const *models) {
    /* Not every caller's argv ends with NULL. */
    const char **words = allocate_zeroed((size_t)MAX(argc, 1), sizeof *words);
    for (int i = 2; i < argc; i++)
        words[i - 2] = argv[i];
    struct invocation invocation = {job_new(world_join(), argc > 0 ? basename(argv[0]) : "warpdevs", models), words};
    dispatch(&invocation, argc > 1 ? argv[1] : "");
    if (invocation.job.world.rank == 0)
        print_outcome(&invocation);
    /* This also keeps any rank from ending the job before the first has printed. */
    int64_t status = invocation.job.status;
    world_max(&invocation.job.world, &status, 1);
    invocation_free(&invocation);
    free((void *)words);
    return (int)status;
}
