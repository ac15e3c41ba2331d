#include "run/placement.h"

#include "partition/automatic.h"
#include "partition/binding.h"
#include "partition/partition_file.h"
#include "partition/simple.h"
#include "run/profiling.h"
#include "runtime/population.h"

#include <malloc.h>
#include <unistd.h>

enum method { METHOD_AUTO, METHOD_PROFILE, METHOD_BLOCK, METHOD_SCATTER, METHOD_FILE };

static enum method method_named(const char *name) {
    static const char *const names[METHOD_FILE] = {"auto", "profile", "block", "scatter"};
    enum method method = METHOD_AUTO;
    while (name && method < METHOD_FILE && strcmp(name, names[method]) != 0)
        method++;
    return method;
}

/* For a `problem` that is there already. */
static bool refuse(struct invocation *invocation) {
    invocation->status = STATUS_BAD_INPUT;
    return false;
}

/* On the first rank. The profile stays empty if there is none. */
static bool read_options(struct invocation *invocation, struct placement placement, struct profile *profile) {
    const enum method method = method_named(placement.method);
    if (method == METHOD_FILE && access(placement.method, F_OK) != 0)
        return invocation_fail(invocation, STATUS_BAD_INPUT,
                               "--partition: \"%s\" is not auto, profile, block, scatter or a file", placement.method);
    if (!placement.profile_path)
        return true;
    if (method == METHOD_PROFILE)
        return invocation_fail(invocation, STATUS_BAD_INPUT,
                               "--partition profile records its own profile; to use a saved one, give only --profile");
    *profile = profile_new(invocation->model);
    return profile_read(profile, invocation->model, placement.profile_path, &invocation->problem) || refuse(invocation);
}

static enum workload_outcome build_workload(struct invocation *invocation, const struct profile *profile, size_t memory,
                                            struct workload *workload) {
    const enum workload_outcome outcome =
        workload_build(workload, invocation->model, profile->activities ? profile : NULL, memory, &invocation->problem);
    if (outcome == WORKLOAD_REFUSED)
        refuse(invocation);
    return outcome;
}

/* The methods that any rank can follow by itself. NULL for the others. */
static uint32_t *deal(const struct model *model, struct placement placement, uint32_t ranks) {
    const enum method method = method_named(placement.method);
    if (method == METHOD_SCATTER)
        return partition_scatter(model, ranks);
    const bool is_unguided = method == METHOD_AUTO && !placement.profile_path;
    return method == METHOD_BLOCK || (is_unguided && model_is_featureless(model)) ? partition_block(model, ranks)
                                                                                  : NULL;
}

static uint32_t *read_partition(struct invocation *invocation, const char *path, uint32_t ranks) {
    uint32_t *owners = partition_file_read(invocation->model, ranks, path, &invocation->problem);
    if (!owners)
        refuse(invocation);
    return owners;
}

static uint32_t *compute(struct invocation *invocation, const struct profile *profile, size_t memory,
                         const struct machine *machine) {
    struct workload workload;
    const enum workload_outcome outcome = build_workload(invocation, profile, memory, &workload);
    uint32_t *owners = outcome == WORKLOAD_BUILT ? partition_automatically(&workload, machine) : NULL;
    workload_free(&workload);
    malloc_trim(0);
    if (outcome != WORKLOAD_TOO_LARGE)
        return owners;
    bytes_append_text(
        &invocation->model->notices,
        "the graph of couplings is too large for one rank to partition, so this uses --partition block\n");
    return partition_block(invocation->model, machine->ranks);
}

/* Collective. Gives all ranks the owners that the first has. */
static uint32_t *share(struct invocation *invocation, uint32_t *owners) {
    if (!invocation_agree(invocation))
        return NULL;
    const size_t size = owners ? invocation->model->root->atomics * sizeof *owners : 0;
    bytes shared = {.count = size, .capacity = size};
    shared.items = (char *)owners;
    world_broadcast(&invocation->world, 0, &shared);
    return (uint32_t *)shared.items;
}

/* Collective. NULL after a problem. */
static uint32_t *place(struct invocation *invocation, struct placement placement, const struct machine *machine,
                       const struct profile *profile) {
    uint32_t *owners = deal(invocation->model, placement, machine->ranks);
    if (owners)
        return owners;
    if (invocation->world.rank == 0)
        owners = method_named(placement.method) == METHOD_FILE
                     ? read_partition(invocation, placement.method, machine->ranks)
                     : compute(invocation, profile, placement.memory, machine);
    return share(invocation, owners);
}

/* Collective. If the model fails in this run, it will in the real one, which says how. */
static bool record_if_asked(struct invocation *invocation, struct placement placement, const struct machine *machine,
                            struct profile *profile) {
    if (method_named(placement.method) != METHOD_PROFILE)
        return true;
    const bool is_alone = invocation->world.ranks == 1;
    uint32_t *owners =
        is_alone ? NULL : place(invocation, (struct placement){.memory = placement.memory}, machine, profile);
    const struct profiling profiling = {owners, placement.memory, placement.guard, .is_short = true};
    const bool recorded = (is_alone || owners) && record_profile(invocation, profiling, profile);
    free(owners);
    return recorded;
}

static void note_idle_ranks(struct invocation *invocation, const uint32_t *owners, uint32_t ranks) {
    partition_note_idle_ranks(invocation->model, owners, ranks, &invocation->model->notices);
    invocation_notify(invocation, &invocation->model->notices);
}

bool model_may_fit(struct invocation *invocation, size_t budget) {
    enum { QUICK_TO_COUNT = 1 << 23 };
    const wd_coupled *root = invocation->model->root;
    const double share = ((double)root->atomics * sizeof(struct atomic) + root->state_bytes) / invocation->world.ranks;
    const double room = (double)MIN(budget, MAX_POPULATION_BYTES);
    if (root->atomics > QUICK_TO_COUNT && share > room) {
        invocation_fail(invocation, STATUS_FAILED, "out of memory: the states of %u atomics need ", root->atomics);
        bytes_append_size(&invocation->problem, share);
        bytes_append_text(&invocation->problem, " on each rank, which has room for ");
        bytes_append_size(&invocation->problem, room);
        bytes_printf(&invocation->problem, ". %s more ranks",
                     budget < MAX_POPULATION_BYTES ? "Raise --memory or use" : "Use");
    }
    return invocation_agree(invocation);
}

bool read_paper_ranks(struct invocation *invocation, const char *text, uint32_t *ranks) {
    enum { MOST_RANKS = 1 << 20 };
    uint64_t count = *ranks;
    if (!invocation_read_count(invocation, "--ranks", text, 1, &count))
        return false;
    *ranks = (uint32_t)count;
    return count <= MOST_RANKS || invocation_fail(invocation, STATUS_BAD_INPUT, "--ranks: the limit is %d", MOST_RANKS);
}

bool place_atomics(struct invocation *invocation, struct placement placement, uint32_t **owners) {
    const struct world *world = &invocation->world;
    const enum method method = method_named(placement.method);
    struct profile profile = {0};
    if (world->rank == 0 && placement.profile_path && method > METHOD_PROFILE)
        invocation_fail(invocation, STATUS_BAD_INPUT, "--profile guides only --partition auto");
    else if (world->rank == 0 && read_options(invocation, placement, &profile) && world->ranks == 1 &&
             method == METHOD_FILE)
        free(read_partition(invocation, placement.method, 1));
    bool placed = invocation_agree(invocation);
    if (placed && world->ranks > 1) {
        struct machine machine = binding_settle(world, !invocation->is_hosted, &invocation->is_oversubscribed);
        if (record_if_asked(invocation, placement, &machine, &profile))
            *owners = place(invocation, placement, &machine, &profile);
        placed = *owners != NULL;
        if (placed)
            note_idle_ranks(invocation, *owners, world->ranks);
        machine_free(&machine);
    }
    profile_free(&profile);
    return placed;
}

uint32_t *place_on_paper(struct invocation *invocation, struct placement placement, const struct machine *machine,
                         struct workload *workload) {
    struct profile profile = {0};
    enum workload_outcome outcome = WORKLOAD_REFUSED;
    *workload = (struct workload){0};
    if (read_options(invocation, placement, &profile) && record_if_asked(invocation, placement, machine, &profile))
        outcome = build_workload(invocation, &profile, placement.memory, workload);
    profile_free(&profile);
    if (outcome == WORKLOAD_TOO_LARGE)
        invocation_fail(invocation, STATUS_FAILED, "the graph of couplings is too large to partition or measure here");
    if (outcome != WORKLOAD_BUILT)
        return NULL;
    uint32_t *owners = deal(invocation->model, placement, machine->ranks);
    if (!owners)
        owners = method_named(placement.method) == METHOD_FILE
                     ? read_partition(invocation, placement.method, machine->ranks)
                     : partition_automatically(workload, machine);
    if (owners)
        note_idle_ranks(invocation, owners, machine->ranks);
    return owners;
}
