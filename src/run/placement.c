#include "run/placement.h"

#include "partition/automatic.h"
#include "partition/binding.h"
#include "partition/glance.h"
#include "partition/partition_file.h"
#include "partition/simple.h"
#include "partition/slices.h"
#include "partition/tiles.h"
#include "run/profiling.h"
#include "run/sharing.h"
#include "runtime/population.h"

#include <malloc.h>
#include <unistd.h>

/* A run waits for Scotch only if the graph is no larger than this, as workload_bytes measures it. A job with more ranks
 * is likely to be longer, and has more to lose by a poor start. */
enum { SMALL_GRAPH_BYTES_FOR_A_RANK = 3 << 20, MOST_RANKS_THAT_WAIT = 64 };
/* Where neither blocks nor slices would do, a graph gets a quick partition up to so many times that size. */
enum { QUICK_GRAPH_FACTOR = 16 };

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

static enum workload_outcome build_workload(struct job *job, const struct profile *profile, bool is_outline,
                                            size_t memory, struct workload *workload) {
    const enum workload_outcome outcome =
        is_outline ? workload_outline(workload, job->model, memory, &job->problem)
                   : workload_build(workload, job->model, profile->activities ? profile : NULL, memory, &job->problem);
    if (outcome == WORKLOAD_REFUSED)
        refuse(job);
    return outcome;
}

/* The methods that need no graph of the couplings. Empty for the others. */
static range_list deal(const struct model *model, struct placement_config placement, uint32_t ranks) {
    if (placement.method == PLACE_SCATTER)
        return partition_scatter(model, ranks);
    const bool is_unguided = placement.method == PLACE_AUTO && !placement.profile_path;
    if (placement.method == PLACE_BLOCK || (is_unguided && model_is_featureless(model)))
        return partition_block(model, ranks);
    if (is_unguided && model_suits_tiles(model))
        return partition_tiles(model, ranks);
    return (range_list){0};
}

static uint32_t *read_partition(struct job *job, const char *path, uint32_t ranks) {
    uint32_t *owners = partition_file_read(job->model, ranks, path, &job->problem);
    if (!owners)
        refuse(job);
    return owners;
}

/* Frees the list, which may be NULL. */
static range_list compress(const struct model *model, uint32_t *owners) {
    const range_list ranges = owners ? ranges_of_list(owners, model->root->atomics) : (range_list){0};
    free(owners);
    return ranges;
}

/* Frees the workload. Empty unless it was built. */
static range_list partition_workload(struct workload *workload, enum workload_outcome outcome,
                                     const struct placed *placed) {
    const struct model *model = workload->model;
    uint32_t *owners = NULL;
    if (outcome == WORKLOAD_BUILT)
        owners = placed->is_quick ? partition_quickly(workload, &placed->machine)
                                  : partition_automatically(workload, &placed->machine);
    workload_free(workload);
    malloc_trim(0);
    return compress(model, owners);
}

/* With room to spare, since the containers are not known yet. */
static bool fits_on_one_rank(const struct model *model, const struct glance *glance, size_t memory) {
    enum { BYTES_FOR_A_PATH = 32, SPARE_FACTOR = 8 };
    const double each = sizeof(struct atomic) + BYTES_FOR_A_PATH * glance->paths;
    return SPARE_FACTOR * (model->root->atomics * each + model->root->state_bytes) <= (double)memory;
}

/* A partition that needs no graph. */
struct outset {
    range_list ranges;
    const char *name;
    struct glance glance;
};

/* Slices, unless blocks cut less. */
static struct outset choose_outset(const struct model *model, uint32_t ranks) {
    struct outset blocks = {partition_block(model, ranks), "--partition block"};
    blocks.glance = glance_at(model, &blocks.ranges);
    struct outset slices = {partition_slices(model, ranks), "equal slices of its arrays"};
    if (slices.ranges.count == 0)
        return blocks;
    slices.glance = glance_at(model, &slices.ranges);
    const bool takes_slices = slices.glance.cut_paths <= blocks.glance.cut_paths;
    free(takes_slices ? blocks.ranges.items : slices.ranges.items);
    return takes_slices ? slices : blocks;
}

/* Whoever gives a profile has asked for the best partition, however long it takes. */
static range_list compute(struct job *job, const struct profile *profile, size_t memory, struct placed *placed) {
    const size_t small = profile->activities
                             ? SIZE_MAX
                             : SMALL_GRAPH_BYTES_FOR_A_RANK * (size_t)MIN(placed->machine.ranks, MOST_RANKS_THAT_WAIT);
    const struct outset outset = choose_outset(job->model, placed->machine.ranks);
    const struct glance *glance = &outset.glance;
    if (!profile->activities && placed->may_move && glance_sees_cascades(glance) &&
        fits_on_one_rank(job->model, glance, memory)) {
        placed->starts_alone = placed->is_quick = true;
        return outset.ranges;
    }
    const size_t room = MIN(memory, small < memory && glance_wants_graph(glance) ? QUICK_GRAPH_FACTOR * small : small);
    struct workload workload;
    const enum workload_outcome outcome = build_workload(job, profile, false, room, &workload);
    placed->is_quick = outcome == WORKLOAD_TOO_LARGE ? room < memory : workload_bytes(&workload) > (double)small;
    const range_list ranges = partition_workload(&workload, outcome, placed);
    if (outcome != WORKLOAD_TOO_LARGE) {
        free(outset.ranges.items);
        return ranges;
    }
    placed->starts_alone = glance_wants_one_rank(glance) && fits_on_one_rank(job->model, glance, memory);
    if (!placed->is_quick)
        bytes_printf(&job->model->notices,
                     "the graph of couplings is too large for one rank to partition, so this uses %s\n", outset.name);
    return outset.ranges;
}

void placed_map(struct placed *placed, const struct job *job, size_t memory) {
    struct workload workload;
    bytes problem = {0}; /* a wrong hint, which is no reason to end a run that is under way */
    const enum workload_outcome outcome = workload_build(&workload, job->model, NULL, memory, &problem);
    bytes_free(&problem);
    placed->is_quick = false;
    const range_list ranges = partition_workload(&workload, outcome, placed);
    if (ranges.count == 0)
        return;
    free(placed->plan.ranges.items);
    placed->plan = partition_without_gaps(ranges, placed->machine.ranks);
}

static void note_idle_ranks(struct job *job, const range_list *ranges, uint32_t ranks) {
    partition_note_idle_ranks(job->model, ranges, ranks, &job->model->notices);
    job_notify(job, &job->model->notices);
}

/* On the first rank. Leaves the plan empty after a problem. */
static void decide(struct job *job, struct placement_config placement, size_t memory, const struct profile *profile,
                   struct placed *placed) {
    const uint32_t ranks = placed->machine.ranks;
    range_list ranges = deal(job->model, placement, ranks);
    if (placement.method == PLACE_BY_FILE)
        ranges = compress(job->model, read_partition(job, placement.file, ranks));
    else if (ranges.count == 0)
        ranges = compute(job, profile, memory, placed);
    if (ranges.count == 0)
        return;
    note_idle_ranks(job, &ranges, ranks);
    placed->plan = placed->may_move ? partition_without_gaps(ranges, ranks) : (struct partition){ranges, ranks};
}

/* Collective. Leaves no ownership after a problem. */
static void place(struct job *job, struct placement_config placement, size_t memory, const struct profile *profile,
                  struct placed *placed) {
    const wd_coupled *root = job->model->root;
    if (placement.method == PLACE_SCATTER && !root->holds_select_function) {
        placed->ownership = ownership_in_turn(root->atomics, job->world.ranks);
        return;
    }
    if (job->world.rank == 0)
        decide(job, placement, memory, profile, placed);
    if (placed->may_move && placed->plan.ranks > 0)
        placed->start = placed->starts_alone ? (struct partition){partition_block(job->model, 1), 1}
                                             : partition_copy(&placed->plan);
    const struct partition *start = placed->may_move ? &placed->start : &placed->plan;
    int64_t ranks = start->ranks;
    world_max(&job->world, &ranks, 1);
    if (job_agree(job))
        placed->ownership = share_ranges(&job->world, &start->ranges, root->atomics, (uint32_t)ranks);
    if (!placed->may_move) {
        free(placed->plan.ranges.items);
        placed->plan = (struct partition){0};
    }
}

/* Collective. If the model fails in this run, it will in the real one, which says how. */
static bool record_if_asked(struct job *job, struct placement_config placement, size_t memory,
                            struct profile *profile) {
    return placement.method != PLACE_AFTER_PROFILING ||
           record_profile(job, (struct profiling){memory, .is_short = true}, profile);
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

struct placed place_atomics(struct job *job, struct placement_config placement, size_t memory) {
    const struct world *world = &job->world;
    struct profile profile = {0};
    if (world->rank == 0 && placement.profile_path && placement.method > PLACE_AFTER_PROFILING)
        job_fail(job, STATUS_BAD_INPUT, "--profile guides only --partition auto");
    else if (world->rank == 0 && read_options(job, placement, &profile) && world->ranks == 1 &&
             placement.method == PLACE_BY_FILE)
        free(read_partition(job, placement.file, 1));
    struct placed placed = {.may_move = world->ranks > 1 && placement.method <= PLACE_AFTER_PROFILING};
    const bool is_sound = job_agree(job);
    if (is_sound && world->ranks == 1) {
        placed.ownership = ownership_of_ranges(partition_block(job->model, 1), job->model->root->atomics, 1);
    } else if (is_sound) {
        placed.machine = binding_settle(world, !job->is_hosted, &job->is_oversubscribed);
        if (record_if_asked(job, placement, memory, &profile))
            place(job, placement, memory, &profile, &placed);
    }
    profile_free(&profile);
    return placed;
}

uint32_t *place_on_paper(struct job *job, struct placement_config placement, size_t memory,
                         const struct machine *machine, struct workload *workload) {
    struct profile profile = {0};
    enum workload_outcome outcome = WORKLOAD_REFUSED;
    *workload = (struct workload){0};
    /* A model that suits tiles needs its graph only to follow a profile. */
    const bool is_outline =
        placement.method != PLACE_AFTER_PROFILING && !placement.profile_path && model_suits_tiles(job->model);
    if (read_options(job, placement, &profile) && record_if_asked(job, placement, memory, &profile))
        outcome = build_workload(job, &profile, is_outline, memory, workload);
    profile_free(&profile);
    if (outcome == WORKLOAD_TOO_LARGE)
        job_fail(job, STATUS_FAILED, "the graph of couplings is too large to partition or measure here");
    if (outcome != WORKLOAD_BUILT)
        return NULL;
    range_list ranges = deal(job->model, placement, machine->ranks);
    if (ranges.count == 0)
        ranges =
            compress(job->model, placement.method == PLACE_BY_FILE ? read_partition(job, placement.file, machine->ranks)
                                                                   : partition_automatically(workload, machine));
    if (ranges.count == 0)
        return NULL;
    note_idle_ranks(job, &ranges, machine->ranks);
    uint32_t *owners = allocate(job->model->root->atomics * sizeof *owners);
    ranges_fill_list(&ranges, job->model->root->atomics, owners);
    free(ranges.items);
    return owners;
}
