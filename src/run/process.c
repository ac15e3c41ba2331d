#include "run/process.h"

#include "base/clock.h"
#include "base/simulated.h"
#include "checkpoint/hand_over.h"
#include "output/writers.h"

#include <assert.h>

/* These take as long to move as a small atomic. */
static const double PATHS_LIKE_AN_ATOMIC = 4, BYTES_LIKE_AN_ATOMIC = 400;

struct lp *run_new_process(struct run *run, const struct ownership *ownership, struct transport *transport) {
    const struct run_config *config = &run->config;
    struct job *job = run->job;
    const struct lp_options options = {
        .model = observation_model(run->observation),
        .ownership = ownership,
        .rank = job->world.rank,
        .transport = transport,
        .sink = &run->output.sink,
        .row_sink = config->trace.file || config->out ? &run->output.writing.sink : NULL,
        .wanted = {.trace = config->trace.file, .files = config->out, .plan = run->trace_plan},
        .max_chain = job->max_chain,
        .memory_budget = config->memory,
        .may_fall_back = !config->is_stepped,
        .may_pause =
            config->checkpoint.folder || config->wants_pause || run->rebalancing.is_on || config->sample.interval,
        .samples_load = run->rebalancing.is_on};
    bool is_bad_input = false;
    struct lp *lp = lp_new(&options, &job->problem, &is_bad_input);
    if (is_bad_input)
        job->status = STATUS_BAD_INPUT;
    if (!job_agree(job)) {
        lp_free(lp);
        return NULL;
    }
    lp_context(lp)->store.zeroes_blocks = checkpoints_are_possible(&config->checkpoint);
    return lp;
}

void run_watch_process(struct run *run) {
    writers_begin_process(&run->output);
    sampling_attach(run);
    observation_attach(run->observation, lp_population(run->lp));
    lp_context(run->lp)->is_hosted = run->config.is_stepped;
    crash_guard_watch(run->guard, lp_context(run->lp));
}

double process_bulk(struct lp *lp) {
    return (double)lp_population(lp)->count + (double)lp_paths(lp) / PATHS_LIKE_AN_ATOMIC +
           (double)lp_model_bytes(lp) / BYTES_LIKE_AN_ATOMIC;
}

struct migration {
    struct hand_over hand_over;
    bytes records;
};

static void hand_on(struct migration *migration) {
    hand_over_add_all(&migration->hand_over, &migration->records);
    migration->records.count = 0;
}

/* Records are handed on while they are still in the cache, so only those that change ranks pile up. */
static void hand_on_if_many(void *argument) {
    enum { BATCH_BYTES = 16 << 10 };
    struct migration *migration = argument;
    if (migration->records.count >= BATCH_BYTES)
        hand_on(migration);
}

/* Keeps the figures that the summary needs, and frees the logical process. */
static void retire_process(struct run *run) {
    struct lp_counts counts = lp_counts(run->lp);
    counts.internal = counts.external = counts.confluent = 0;
    counts.gvt_rounds += run->retired_counts.gvt_rounds;
    lp_counts_add(&run->retired_counts, counts);
    const struct time_account account = lp_time_account(run->lp);
    time_account_add(&run->retired_time, &account);
    run->unkept_file = MAX(run->unkept_file, lp_context(run->lp)->unkept_file);
    crash_guard_watch(run->guard, NULL);
    lp_free(run->lp);
    world_transport_free(run->transport);
    ownership_free(run->ownership);
}

/* Collective. False if some rank's new containers and pending messages do not fit in its budget. */
static bool copy_into(struct run *run, struct lp *successor) {
    struct migration migration = {hand_over_begin(&run->job->world, successor)};
    lp_snapshot(run->lp, &migration.records, hand_on_if_many, &migration);
    hand_on(&migration);
    bytes_free(&migration.records);
    hand_over_exchange(&migration.hand_over);
    simulated_charge(simulated_costs().move * (PACKING_SHARE * process_bulk(run->lp) + process_bulk(successor)));
    int64_t has_failed = hand_over_end(&migration.hand_over) != NULL || lp_is_over_budget(successor);
    world_max(&run->job->world, &has_failed, 1);
    return !has_failed;
}

/* Collective. The first rank's, since a sleeper knows none. */
static struct cut share_cut(const struct run *run) {
    struct cut cut = lp_cut(run->lp);
    bytes shared = {0};
    bytes_append(&shared, &cut.tick, sizeof cut.tick);
    bytes_append(&shared, cut.chain.items, cut.chain.count * sizeof *cut.chain.items);
    world_broadcast(&run->job->world, 0, &shared);
    memcpy(&cut.tick, shared.items, sizeof cut.tick);
    cut.chain.count = (shared.count - sizeof cut.tick) / sizeof *cut.chain.items;
    free(cut.chain.items);
    cut.chain.items = allocate(shared.count);
    memcpy(cut.chain.items, shared.items + sizeof cut.tick, shared.count - sizeof cut.tick);
    bytes_free(&shared);
    return cut;
}

static void succeed(struct run *run, struct lp *successor) {
    /* A logical process that has not run knows no cut of its own, so a second move starts from that of the first. */
    if (!run->has_just_moved) {
        free(run->cut_of_move.chain.items);
        run->cut_of_move = share_cut(run);
    }
    const struct lp_counts counts = lp_counts(run->lp);
    lp_resume(
        successor, &run->cut_of_move,
        (struct lp_counts){.internal = counts.internal, .external = counts.external, .confluent = counts.confluent});
    retire_process(run);
    run->lp = successor;
    run->has_just_moved = true;
    run->replacements++;
    run_watch_process(run);
}

/* What each rank would get of this one's memory. Routes and pending events are taken to go with the states. */
static uint64_t *bytes_by_new_owner(const struct run *run, const struct ownership *ownership) {
    uint64_t *sizes = allocate_zeroed(run->job->world.ranks, sizeof *sizes);
    uint64_t total = 0;
    FOR_EACH_ATOMIC(atomic, lp_population(run->lp)) {
        const size_t size = behaviour_atomic_size(atomic->behaviour) + blocks_bytes(atomic->blocks);
        sizes[ownership_rank(ownership, atomic->place)] += size;
        total += size;
    }
    const double scale = (double)lp_model_bytes(run->lp) / (double)MAX(total, 1);
    for (uint32_t rank = 0; rank < ownership->ranks; rank++)
        sizes[rank] = (uint64_t)(scale * (double)sizes[rank]);
    return sizes;
}

/* Collective. For a moment a rank holds its old atomics, the records of those that leave and that come, and its new
 * atomics. */
static bool has_room(const struct run *run, const struct ownership *ownership) {
    const struct world *world = &run->job->world;
    uint64_t *sizes = bytes_by_new_owner(run, ownership);
    const uint64_t staying = sizes[world->rank];
    const uint64_t leaving = lp_model_bytes(run->lp) - MIN(staying, lp_model_bytes(run->lp));
    world_sum(world, sizes, world->ranks);
    const uint64_t coming = sizes[world->rank] - staying;
    int64_t is_short = lp_memory_in_use(run->lp) + leaving + coming + sizes[world->rank] > run->config.memory;
    free(sizes);
    world_max(world, &is_short, 1);
    return !is_short;
}

bool process_move(struct run *run, struct ownership *ownership) {
    struct transport *transport = world_transport_new(&run->job->world, ownership->ranks);
    struct lp *successor = has_room(run, ownership) ? run_new_process(run, ownership, transport) : NULL;
    if (successor && copy_into(run, successor)) {
        succeed(run, successor);
        run->transport = transport;
        run->ownership = ownership;
        return true;
    }
    lp_free(successor);
    world_transport_free(transport);
    ownership_free(ownership);
    run->job->problem.count = 0;
    run->job->status = STATUS_DONE;
    return false;
}

bool run_replace(struct run *run, struct ownership *ownership) {
    assert(run->state == RUN_PAUSED || run->state == RUN_REACHED);
    const double start = clock_seconds();
    const bool has_moved = process_move(run, ownership);
    const double seconds = clock_seconds() - start;
    run->summary.simulate_seconds += seconds;
    run->retired_time.seconds[SPENT_COMMUNICATION] += seconds;
    return has_moved;
}
