#include "transport/launch.h"

#include "base/memory.h"

#include <fcntl.h>
#include <unistd.h>

/* The names of a launcher's variables. Only the mark need be set. */
struct launcher {
    const char *mark, *task, *tasks, *tasks_on_node;
};

static const struct launcher mpi_launchers[] = {
    {"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
    {"PMI_PORT", "PMI_ID", NULL, "MPI_LOCALNRANKS"}, /* MPICH's Hydra, with -pmi-port */
    {"MPI_LOCALNRANKS", "PMI_RANK", "PMI_SIZE"},     /* Hydra */
    {"PALS_RANKID", "PALS_RANKID", NULL, "PALS_LOCAL_SIZE"},
    {"ALPS_APP_PE", "ALPS_APP_PE"},
    {"PRTE_LAUNCHED", "PMIX_RANK"}};
static const struct launcher srun = {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS"};
/* Any launcher may set these, and srun does. */
static const struct launcher protocols[] = {
    {"PMI_RANK", "PMI_RANK", "PMI_SIZE"}, {"PMI_FD", "PMI_RANK", "PMI_SIZE"}, {"PMIX_RANK", "PMIX_RANK"}};

/* 0 if there is none. */
static uint32_t number_in(const char *variable) {
    const char *text = variable ? getenv(variable) : NULL;
    return text ? (uint32_t)strtoul(text, NULL, 10) : 0;
}

static const struct launcher *first_marked(const struct launcher *launchers, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (getenv(launchers[i].mark))
            return &launchers[i];
    return NULL;
}

/* A shell from `srun --pty` or salloc passes its task's variables on to every command that is typed into it. Such a
 * command has a terminal, which the tasks of a later srun do not, and a process group of its own, which the commands
 * of a script do not. */
static bool is_typed_into_step(void) {
    if (!getenv("SLURM_PTY_PORT") || (uint32_t)getpgrp() == number_in("SLURM_TASK_PID"))
        return false;
    const int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC);
    if (terminal >= 0)
        (void)close(terminal);
    return terminal >= 0;
}

/* Launchers nest, and variables are inherited, so this looks for the innermost. NULL if there is none. */
static const struct launcher *find_launcher(void) {
    const bool is_in_step = getenv(srun.mark) != NULL;
    if (is_in_step && (uint32_t)getpid() == number_in("SLURM_TASK_PID"))
        return &srun;
    const struct launcher *launcher = first_marked(mpi_launchers, LENGTH(mpi_launchers));
    if (launcher)
        return launcher;
    if (is_in_step)
        return is_typed_into_step() ? NULL : &srun;
    return first_marked(protocols, LENGTH(protocols));
}

struct launch launch_detect(void) {
    const char *independent = getenv(INDEPENDENT_VARIABLE);
    struct launch launch = {.is_independent = independent && independent[0] && strcmp(independent, "0") != 0,
                            .least_tasks = 1};
    const struct launcher *launcher = launch.is_independent ? NULL : find_launcher();
    if (!launcher)
        return launch;
    const uint32_t tasks = number_in(launcher->tasks);
    const uint32_t tasks_on_node = number_in(launcher->tasks_on_node);
    launch.needs_mpi = tasks != 1;
    launch.task = number_in(launcher->task);
    launch.least_tasks = MAX(MAX(tasks, tasks_on_node), launch.task + 1);
    launch.is_by_srun = launcher == &srun;
    launch.is_by_mpirun = launcher == &mpi_launchers[0];
    launch.is_on_one_node = launch.is_by_mpirun && tasks_on_node == tasks;
    return launch;
}
