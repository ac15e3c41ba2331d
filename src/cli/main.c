/* Picks the command, and prints what it leaves. */
#include "cli/command.h"
#include "run/mishaps.h"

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
    {"sweep", "run a model for many parameters and seeds, and give means with 95% intervals", sweep_command, true},
    {"federate", "run a model as a federate of an HLA federation", federate_command, true},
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

static const struct command *find_command(const char *name) {
    for (size_t i = 0; i < LENGTH(commands); i++)
        if (strcmp(commands[i].name, name) == 0)
            return &commands[i];
    return NULL;
}

static void answer_without_command(struct invocation *invocation, const char *name) {
    struct job *job = &invocation->job;
    if (strcmp(name, "--version") == 0) {
        bytes_append_text(&invocation->printout, "warpdevs " WD_VERSION "\n");
    } else if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_usage(job->program, &invocation->printout);
        bytes_append_char(&invocation->printout, '\n');
    } else {
        job_fail(job, STATUS_BAD_INPUT, name[0] ? "there is no command \"%s\"\n" : "no command%s\n", name);
        print_usage(job->program, &job->problem);
    }
}

static void carry_out(struct invocation *invocation, const char *name) {
    const struct world world = invocation->job.world;
    if (!invocation->command) {
        answer_without_command(invocation, name);
    } else if (invocation->command->is_parallel) {
        invocation->command->run(invocation);
    } else if (world.rank == 0) {
        invocation->job.world = WORLD_ALONE;
        invocation->command->run(invocation);
        invocation->job.world = world;
    }
}

static void print_outcome(struct invocation *invocation) {
    struct job *job = &invocation->job;
    if (fputs(bytes_text(&invocation->printout), stdout) == EOF || fflush(stdout) != 0 || ferror(stdout))
        job_fail(job, MAX(job->status, STATUS_FAILED), "%scannot write to standard output: %s",
                 job->problem.count > 0 ? "; " : "", strerror(errno));
    if (job->problem.count > 0)
        (void)fprintf(stderr, "%s: %s\n", job->program, bytes_text(&job->problem));
}

/* `words` follow the command's name. */
static enum status invoke(const char *program, const wd_model *const *models, const char *name,
                          const char *const *words) {
    const struct command *command = find_command(name);
    struct launch launch = launch_detect();
    /* What involves no model is answered without MPI, so that it works wherever MPI cannot start. */
    const bool involves_model = command && command->run != models_command;
    launch.needs_mpi = launch.needs_mpi && involves_model;
    bytes refusal = {0};
    struct invocation invocation = {job_new(world_join(launch, &refusal), program, models), words, command};
    struct job *job = &invocation.job;
    if (refusal.count > 0 && involves_model)
        job_fail(job, STATUS_BAD_INPUT, "%s", bytes_text(&refusal));
    else if (involves_model || launch.task == 0)
        carry_out(&invocation, name);
    bytes_free(&refusal);
    if (job->world.rank == 0)
        print_outcome(&invocation);
    int64_t status = MAX(job->status, job->problem.count > 0 ? STATUS_FAILED : STATUS_DONE);
    /* This also keeps any rank from ending the job before the first has printed. */
    world_max(&job->world, &status, 1);
    invocation_free(&invocation);
    return (enum status)status;
}

int wd_main(int argc, char **argv, const wd_model *const *models) {
    const char *program = argc > 0 ? basename(argv[0]) : "warpdevs";
    fill_standard_descriptors();
    memory_keep_freed();
    const struct write_signals write_signals = write_signals_hold(false);
    struct exit_watch *exit_watch = exit_watch_arm(program);
    /* Not every caller's argv ends with NULL. */
    const char **words = allocate_zeroed((size_t)MAX(argc, 1), sizeof *words);
    for (int i = 2; i < argc; i++)
        words[i - 2] = argv[i];
    const enum status status = invoke(program, models, argc > 1 ? argv[1] : "", words);
    free((void *)words);
    exit_watch_disarm(exit_watch);
    write_signals_release(&write_signals);
    return (int)status;
}
