/* What a launcher's variables make of a command. No launcher runs here, so MPI never joins these tasks. */
#include "support/program.h"

#include <string.h>

ProgramSuite(launch);

#define STEP "SLURM_STEP_NUM_TASKS=2 SLURM_PROCID=0 "
#define run_task(variables, arguments)                                                                                 \
    run_shell(WITHOUT_LEAK_CHECK " %s timeout 60 '" PROGRAM "' %s", variables, arguments)

Test(launch, tasks_that_mpi_did_not_join_are_refused) {
    const struct outcome by_srun = run_task(STEP, "run pingpong --trace t.csv");
    assert_fails(by_srun, 2, "srun --mpi=");
    cr_assert(strstr(by_srun.err, "WARPDEVS_INDEPENDENT=1"));
    cr_assert(!file_read("t.csv") && !file_read("t.csv.partial"));
    assert_fails(run_task("PALS_RANKID=0 PALS_LOCAL_SIZE=2", "describe phold"), 2, "MPI did not join");
    assert_fails(run_task("PALS_RANKID=1", "run pingpong"), 2, "MPI did not join");
}

Test(launch, independent_tasks_run_alone) {
    cr_assert_eq(outcome_number(run_task(STEP "WARPDEVS_INDEPENDENT=1", "run pingpong --json"), "run.ranks"), 1);
    const struct outcome both = run_shell("WARPDEVS_INDEPENDENT=1 %s '" PROGRAM "' run pingpong", launcher(2));
    const char *first = strstr(both.out, "digest");
    cr_assert(both.status == 0 && first && strstr(first + 1, "digest"), "%s%s", both.out, both.err);
}

/* Open MPI cannot start with a component that does not exist. */
#define BROKEN_MPI "OMPI_MCA_pml=none_such "

Test(launch, mpi_is_left_alone_where_it_has_nothing_to_join) {
    cr_assert(strstr(run_task(BROKEN_MPI STEP, "--version").out, "warpdevs 0."));
    cr_assert(strstr(run_task(BROKEN_MPI STEP, "models").out, "phold"));
    cr_assert_eq(run_task(BROKEN_MPI "SLURM_STEP_NUM_TASKS=1 PMIX_RANK=0", "run pingpong").status, 0);
}

/* `script` gives the command a terminal, and the shell that stands for the task is not in its process group. */
Test(launch, a_command_typed_into_a_step_runs_alone) {
    const char *const step = STEP "SLURM_PTY_PORT=1 SLURM_TASK_PID=$$ " WITHOUT_LEAK_CHECK;
    const struct outcome typed = run_shell(
        BROKEN_MPI "%s script -qec \"'" PROGRAM "' run pingpong --json >typed\" /dev/null && cat typed", step);
    cr_assert_eq(outcome_number(typed, "run.ranks"), 1);
    /* The tasks of an srun that is typed there inherit the variables, but not the terminal. */
    assert_fails(run_shell("%s setsid -w '" PROGRAM "' run pingpong", step), 2, "MPI did not join");
}
