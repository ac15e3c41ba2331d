#include "run/placement.h"

#include "partition/automatic.h"
#include "partition/binding.h"
#include "partition/partition_file.h"
#include "partition/simple.h"
#include "run/profiling.h"
#include "runtime/population.h"

#include <malloc.h>
#include <unistd.h>

/* For a `problem` that is there already. */
static bool refuse(struct job *job) {
    job->status = STATUS_BAD_INPUT;
    return false;
}

/* On the first rank. The profile stays empty if there is none. */
static bool read_options(struct job *job, struct placement_config placement, struct profile *profile) {
    if (placement.method == PLACE_BY_FILE && access(placement.file, F_OK) != 0)
        return job_fail(job, STATUS_BAD_INPUT, "--partition: \"%s\" is not auto, profile, block, scatter or a file",
                        placement.file);
    if (!placement.profile_path)
        return true;
    if (placement.method == PLACE_AFTER_PROFILING)
        return job_fail(job, STATUS_BAD_INPUT,
                        "--partition profile records its own profile; to use a saved one, give only --profile");
    *profile = profile_new(job->model);
    return profile_read(profile, job->model, placement.profile_path, &job->problem) || refuse(job);
}

static enum workload_outcome build_workload(struct job *job, const struct profile *profile, size_t memory,
                                            struct workload *workload) {
    const enum workload_outcome outcome =
        workload_build(workload, job->model, profile->activities ? profile : NULL, memory, &job->problem);
    if (outcome == WORKLOAD_REFUSED)
        refuse(job);
    return outcome;
}

/* The methods that any rank can follow by itself. NULL for the others. */
static uint32_t *deal(const struct model *model, struct placement_config placement, uint32_t ranks) {
    if (placement.method == PLACE_SCATTER)
        return partition_scatter(model, ranks);
    const bool is_unguided = placement.method == PLACE_AUTO && !placement.profile_path;
    return placement.method == PLACE_BLOCK || (is_unguided && model_is_featureless(model))
               ? partition_block(model, ranks)
               : NULL;
}

static uint32_t *read_partition(struct job *job, const char *path, uint32_t ranks) {
    uint32_t *owners = partition_file_read(job->model, ranks, path, &job->problem);
    if (!owners)
        refuse(job);
    return owners;
}

static uint32_t *compute(struct job *job, const struct profile *profile, size_t memory, const struct machine *machine) {
    struct workload workload;
    const enum workload_outcome outcome = build_workload(job, profile, memory, &workload);
    uint32_t *owners = outcome == WORKLOAD_BUILT ? partition_automatically(&workload, machine) : NULL;
    workload_free(&workload);
    malloc_trim(0);
    if (outcome != WORKLOAD_TOO_LARGE)
        return owners;
    bytes_append_text(
        &job->model->notices,
        "the graph of couplings is too large for one rank to partition, so this uses --partition block\n");
    return partition_block(job->model, machine->ranks);
}

/* Collective. Gives all ranks the owners that the first has. */
static uint32_t *share(struct job *job, uint32_t *owners) {
    if (!job_agree(job))
        return NULL;
    const size_t size = owners ? job->model->root->atomics * sizeof *owners : 0;
    bytes shared = {.count = size, .capacity = size};
    shared.items = (char *)owners;
    world_broadcast(&job->world, 0, &shared);
    return (uint32_t *)shared.items;
}

/* Collective. NULL after a problem. */
static uint32_t *place(struct job *job, struct placement_config placement, size_t memory, const struct machine *machine,
                       const struct profile *profile) {
    uint32_t *owners = deal(job->model, placement, machine->ranks);
    if (owners)
        return owners;
    if (job->world.rank == 0)
        owners = placement.method == PLACE_BY_FILE ? read_partition(job, placement.file, machine->ranks)
                                                   : compute(job, profile, memory, machine);
    return share(job, owners);
}

/* Collective. If the model fails in this run, it will in the real one, which says how. */
static bool record_if_asked(struct job *job, struct placement_config placement, size_t memory,
                            const struct machine *machine, struct profile *profile) {
    if (placement.method != PLACE_AFTER_PROFILING)
        return true;
    const bool is_alone = job->world.ranks == 1;
    uint32_t *owners = is_alone ? NULL : place(job, (struct placement_config){PLACE_AUTO}, memory, machine, profile);
    const struct profiling profiling = {owners, memory, .is_short = true};
    const bool recorded = (is_alone || owners) && record_profile(job, profiling, profile);
    free(owners);
    return recorded;
}

static void note_idle_ranks(struct job *job, const uint32_t *owners, uint32_t ranks) {
    partition_note_idle_ranks(job->model, owners, ranks, &job->model->notices);
    job_notify(job, &job->model->notices);
}

bool model_may_fit(struct job *job, size_t budget) {
    enum { QUICK_TO_COUNT = 1 << 23 };
    const wd_coupled *root = job->model->root;
    const double share = ((double)root->atomics * sizeof(struct atomic) + root->state_bytes) / job->world.ranks;
    const double room = (double)MIN(budget, MAX_POPULATION_BYTES);
    if (root->atomics > QUICK_TO_COUNT && share > room) {
        job_fail(job, STATUS_FAILED, "out of memory: the states of %u atomics need ", root->atomics);
        bytes_append_size(&job->problem, share);
        bytes_append_text(&job->problem, " on each rank, which has room for ");
        bytes_append_size(&job->problem, room);
        bytes_printf(&job->problem, ". %s more ranks", budget < MAX_POPULATION_BYTES ? "Raise --memory or use" : "Use");
    }
    return job_agree(job);
}

void placement_protect_inputs(struct job *job, struct placement_config placement) {
    job_protect_input(job, placement.file);
    job_protect_input(job, placement.profile_path);
}

bool place_atomics(struct job *job, struct placement_config placement, size_t memory, uint32_t **owners) {
    const struct world *world = &job->world;
    struct profile profile = {0};
    if (world->rank == 0 && placement.profile_path && placement.method > PLACE_AFTER_PROFILING)
        job_fail(job, STATUS_BAD_INPUT, "--profile guides only --partition auto");
    else if (world->rank == 0 && read_options(job, placement, &profile) && world->ranks == 1 &&
             placement.method == PLACE_BY_FILE)
        free(read_partition(job, placement.file, 1));
    bool placed = job_agree(job);
    if (placed && world->ranks > 1) {
        struct machine machine = binding_settle(world, !job->is_hosted, &job->is_oversubscribed);
        if (record_if_asked(job, placement, memory, &machine, &profile))
            *owners = place(job, placement, memory, &machine, &profile);
        placed = *owners != NULL;
        if (placed)
            note_idle_ranks(job, *owners, world->ranks);
        machine_free(&machine);
    }
    profile_free(&profile);
    return placed;
}

uint32_t *place_on_paper(struct job *job, struct placement_config placement, size_t memory,
                         const struct machine *machine, struct workload *workload) {
    struct profile profile = {0};
    enum workload_outcome outcome = WORKLOAD_REFUSED;
    *workload = (struct workload){0};
    if (read_options(job, placement, &profile) && record_if_asked(job, placement, memory, machine, &profile))
        outcome = build_workload(job, &profile, memory, workload);
    profile_free(&profile);
    if (outcome == WORKLOAD_TOO_LARGE)
        job_fail(job, STATUS_FAILED, "the graph of couplings is too large to partition or measure here");
    if (outcome != WORKLOAD_BUILT)
        return NULL;
    uint32_t *owners = deal(job->model, placement, machine->ranks);
    if (!owners)
        owners = placement.method == PLACE_BY_FILE ? read_partition(job, placement.file, machine->ranks)
                                                   : partition_automatically(workload, machine);
    if (owners)
        note_idle_ranks(job, owners, machine->ranks);
    return owners;
}
