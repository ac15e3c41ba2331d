/* Does a sweep's runs in this process, on one rank or together with the others of a team. */
#pragma once

#include "model/input_cache.h"
#include "sweep/config.h"
#include "sweep/file_hashes.h"

/* Those who do runs report this often, or else after each run. It is also about the most that a kill loses of runs that
 * had ended. */
#define BATCH_SECONDS 0.05

struct runner {
    const struct job *sweep;
    const struct sweep_config *config;
    struct world team;
    size_t memory;       /* each rank's budget */
    uint64_t checkpoint; /* the hash of the one that the runs branch from */
    struct input_cache inputs;
    struct file_hashes hashes;
    /* If it is set, it is called all through each simulation, with the time. */
    void (*attend)(void *argument, double now);
    void *attend_argument;
    double deadline; /* of the present run, by clock_seconds */
};

/* Collective. Appends the outcome on the team's first rank. Returns its kind on all. */
enum slip_kind runner_do(struct runner *runner, const struct slip *order, bytes *outcomes);
/* Collective, before any run that branches. Tests the checkpoint and the program, sets `checkpoint`, and gives the seed
 * that the runs start from. False with a problem in `job`. */
bool runner_check_trunk(struct runner *runner, struct job *job, uint64_t *seed);
void runner_free(struct runner *runner);

void time_limit_print(const struct sweep_config *config, bytes *cause);
