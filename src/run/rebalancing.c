#include "run/rebalancing.h"

#include "base/clock.h"
#include "base/simulated.h"
#include "partition/simple.h"
#include "run/process.h"
#include "run/sharing.h"

#include <math.h>

/* Rough: the least seen on the machine of docs/performance.md. The advisor corrects the first by what moves really
 * take. */
static const double SECONDS_TO_MOVE_AN_ATOMIC = 150e-9, SECONDS_TO_MAP_A_LINK = 400e-9;
static const double SECONDS_BETWEEN_LOOKS = 50e-6;
/* A move takes about three times the memory of what it moves. So while ranks sleep, a working one that has filled the
 * first share of its budget wakes them, and ranks go to sleep only if that leaves the others below the second. */
static const double SHARE_TO_WAKE = 0.3, SHARE_TO_SLEEP = 0.15;

void rebalancing_init(struct rebalancing *rebalancing, struct placed placed) {
    *rebalancing = (struct rebalancing){.is_on = placed.may_move, .placed = placed};
    rebalancing->present = placed.start;
}

void rebalancing_begin(struct run *run) {
    struct rebalancing *rebalancing = &run->rebalancing;
    if (!rebalancing->is_on)
        return;
    uint64_t sums[] = {(uint64_t)process_bulk(run->lp), lp_population(run->lp)->count + lp_paths(run->lp)};
    world_sum(&run->job->world, sums, LENGTH(sums));
    rebalancing->graph_size = sums[1];
    rebalancing->advisor =
        advisor_new(run->job->world.ranks, run->ownership->ranks, SECONDS_TO_MOVE_AN_ATOMIC * (double)sums[0],
                    rebalancing->placed.is_quick ? SECONDS_TO_MAP_A_LINK * (double)sums[1] : INFINITY);
}

void rebalancing_free(struct rebalancing *rebalancing) {
    free(rebalancing->placed.plan.ranges.items);
    machine_free(&rebalancing->placed.machine);
    free(rebalancing->present.ranges.items);
    free(rebalancing->former.ranges.items);
}

/* At the mean pace so far. The model may well end sooner. */
static double seconds_left(const struct run *run, double now) {
    const wd_time until = run->job->model->until;
    const wd_time gvt = MIN(lp_progress(run->lp).gvt, until);
    const wd_time start = run->checkpointing.resumed.least_until;
    if (until == WD_NEVER || gvt <= start)
        return INFINITY;
    return (run->summary.simulate_seconds + now - run->simulating_since) * (double)(until - gvt) /
           (double)(gvt - start);
}

/* The run's caller may move atomics too. */
static void notice_other_moves(struct run *run) {
    if (run->rebalancing.known_replacements != run->replacements)
        advisor_restart(&run->rebalancing.advisor, run->ownership->ranks);
    run->rebalancing.known_replacements = run->replacements;
}

bool rebalancing_wants_review(struct run *run, double now) {
    struct rebalancing *rebalancing = &run->rebalancing;
    const struct world *world = &run->job->world;
    if (!rebalancing->is_on)
        return false;
    if (run->ownership->ranks < world->ranks && !rebalancing->cannot_spread)
        rebalancing->is_short_of_memory =
            (double)lp_memory_needed(run->lp) > SHARE_TO_WAKE * (double)run->config.memory;
    if (world->rank != 0 || now < rebalancing->next_look)
        return rebalancing->is_short_of_memory;
    rebalancing->next_look = now + SECONDS_BETWEEN_LOOKS;
    notice_other_moves(run);
    const struct pace pace = lp_pace(run->lp);
    return advisor_observe(&rebalancing->advisor, &pace, seconds_left(run, now)).move != MOVE_NONE ||
           rebalancing->is_short_of_memory;
}

/* ---- A review ---- */

/* What the ranks know together. Only the first has the samples. */
struct survey {
    uint64_t model_bytes, bulk;
    bool is_short_of_memory;
    VECTOR(struct load_sample) samples;
};

/* The first rank must not take longer to study the samples than the move takes. */
static void thin_out(bytes *samples, uint32_t ranks) {
    enum { ENOUGH_SAMPLES = 8192, LEAST_SAMPLES_OF_A_RANK = 128 };
    struct load_sample *items = (struct load_sample *)samples->items;
    const size_t count = samples->count / sizeof *items;
    const size_t stride = count / MAX(ENOUGH_SAMPLES / ranks, LEAST_SAMPLES_OF_A_RANK) + 1;
    for (size_t i = 0; i < count / stride; i++) {
        items[i] = items[i * stride];
        items[i].seconds *= (float)stride;
    }
    samples->count = count / stride * sizeof *items;
}

static struct survey take_survey(struct run *run, struct advice advice) {
    const struct world *world = &run->job->world;
    const bool needs_samples = advice.move != MOVE_NONE && advice.move != MOVE_BACK && advice.ranks > 1;
    uint64_t sums[] = {lp_model_bytes(run->lp), run->rebalancing.is_short_of_memory, needs_samples,
                       needs_samples ? advice.since_round : 0, (uint64_t)process_bulk(run->lp)};
    world_sum(world, sums, LENGTH(sums));
    struct survey survey = {sums[0], sums[4], sums[1] > 0};
    if (sums[2] == 0)
        return survey;
    bytes own = {0};
    int64_t first_round = lp_load_samples(run->lp, (uint32_t)sums[3], &own);
    world_max(world, &first_round, 1);
    thin_out(&own, run->ownership->ranks);
    bytes *gathered = world_gather(world, &own);
    for (uint32_t rank = 0; gathered && rank < world->ranks; rank++) {
        const struct load_sample *samples = (const struct load_sample *)gathered[rank].items;
        for (size_t i = 0; i < gathered[rank].count / sizeof *samples; i++)
            if (samples[i].round >= first_round)
                VECTOR_PUSH(survey.samples) = samples[i];
    }
    world_free_gathered(world, gathered);
    bytes_free(&own);
    return survey;
}

/* With no ranks if the atomics should stay. */
static struct partition follow_advice(struct run *run, struct advice advice, const struct survey *survey) {
    struct rebalancing *rebalancing = &run->rebalancing;
    const bool shrinks = advice.ranks < run->ownership->ranks;
    if (advice.move == MOVE_NONE ||
        (shrinks && (double)survey->model_bytes / advice.ranks > SHARE_TO_SLEEP * (double)run->config.memory))
        return (struct partition){0};
    if (advice.move == MOVE_BACK)
        return partition_copy(&rebalancing->former);
    if (!advisor_confirm(&rebalancing->advisor, SECONDS_TO_MOVE_AN_ATOMIC * (double)survey->bulk))
        return (struct partition){0};
    if (advice.move == MOVE_MAP) {
        placed_map(&rebalancing->placed, run->job,
                   run->config.memory - MIN(lp_memory_in_use(run->lp), run->config.memory));
        simulated_charge(simulated_costs().mapping * (double)rebalancing->graph_size);
    }
    const struct pace pace = lp_pace(run->lp);
    const struct dealing dealing = {run->job->model, &rebalancing->placed.plan, survey->samples.items,
                                    survey->samples.count, pace.useful / (double)MAX(pace.committed, 1)};
    simulated_charge(simulated_costs().move * (double)(dealing.sample_count + dealing.plan->ranges.count));
    struct partition dealt =
        deal_by_load(dealing, advice.ranks, advice.ranks == run->ownership->ranks ? run->ownership : NULL);
    if (advice.move == MOVE_MORE && dealt.ranks <= run->ownership->ranks)
        dealt.ranks = 0;
    return dealt;
}

/* To all ranks, with no regard to speed. */
static struct partition spread_for_memory(const struct run *run) {
    const uint32_t ranks = run->job->world.ranks;
    const struct partition *plan = &run->rebalancing.placed.plan;
    return plan->ranks == ranks ? partition_copy(plan)
                                : (struct partition){partition_block(run->job->model, ranks), ranks};
}

/* Collective. Takes over the first rank's partition. */
static bool move_to(struct run *run, struct partition chosen, double *seconds) {
    struct rebalancing *rebalancing = &run->rebalancing;
    const struct world *world = &run->job->world;
    int64_t ranks = chosen.ranks;
    world_max(world, &ranks, 1);
    const double start = clock_seconds();
    if (ranks == 0 ||
        !process_move(run, share_ranges(world, &chosen.ranges, run->job->model->root->atomics, (uint32_t)ranks))) {
        free(chosen.ranges.items);
        return false;
    }
    *seconds = clock_seconds() - start;
    free(rebalancing->former.ranges.items);
    rebalancing->former = rebalancing->present;
    rebalancing->present = chosen;
    return true;
}

void rebalancing_review(struct run *run) {
    struct rebalancing *rebalancing = &run->rebalancing;
    const bool decides = run->job->world.rank == 0;
    const double start = clock_seconds();
    notice_other_moves(run);
    const struct advice advice = rebalancing->advisor.advice;
    struct survey survey = take_survey(run, advice);
    struct partition chosen = {0};
    if (decides)
        chosen = survey.is_short_of_memory ? spread_for_memory(run) : follow_advice(run, advice, &survey);
    double seconds = 0;
    const bool has_moved = move_to(run, chosen, &seconds);
    free(survey.samples.items);
    rebalancing->is_short_of_memory = false;
    rebalancing->cannot_spread = survey.is_short_of_memory && !has_moved;
    if (decides && advice.move != MOVE_NONE && !survey.is_short_of_memory) {
        if (has_moved)
            advisor_note_move(&rebalancing->advisor, run->ownership->ranks, seconds);
        else
            advisor_note_refusal(&rebalancing->advisor);
        rebalancing->known_replacements = run->replacements;
    }
    run->retired_time.seconds[SPENT_COMMUNICATION] += clock_seconds() - start;
}
