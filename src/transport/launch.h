/* What the environment says about how this process was started. It is read before MPI is, since starting MPI takes a
 * third of a second alone, and aborts or hangs in a process that only looks like one of a job's tasks. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define INDEPENDENT_VARIABLE "WARPDEVS_INDEPENDENT"

struct launch {
    bool is_independent; /* the user has said that each task is a job of its own */
    bool needs_mpi;      /* a launcher may have started others with this one */
    uint32_t task;       /* this one's number, as far as is known */
    uint32_t least_tasks;
    bool is_by_srun, is_by_mpirun; /* Slurm's, and Open MPI's */
    bool is_on_one_node;           /* Open MPI's mpirun says so */
};

struct launch launch_detect(void);
