/* The advisor is tried on made-up runs, whose speed on any number of ranks is known. Real runs then show that what it
 * advises changes no result. */
#include "base/hash.h"
#include "partition/advisor.h"
#include "partition/dealing.h"
#include "partition/models.h"
#include "partition/simple.h"
#include "partition/support.h"

#include <math.h>

enum { RANKS = 16 };

static const double TICK = 250e-6, TRANSITIONS_A_SECOND = 1e7, MOVE_SECONDS = 4e-3;

struct spell {
    double seconds_alone;
    double (*speedup)(uint32_t ranks);
    double waste; /* by how much useful time is longer on several ranks than on one */
    bool cascades;
    double row_bytes; /* for each transition */
    bool writes_cold; /* its first sections of rows hold the ranks up */
};

struct history {
    double seconds;
    uint32_t moves, ranks;
};

static double linear(uint32_t ranks) {
    return ranks == 1 ? 1 : 0.85 * ranks;
}

static double serial(uint32_t ranks) {
    return ranks == 1 ? 1 : 0.04;
}

static double slightly_slower(uint32_t ranks) {
    return ranks == 1 ? 1 : 0.7;
}

static double best_on_four(uint32_t ranks) {
    return ranks <= 4 ? 1 + 0.4 * (ranks - 1) : 1.5;
}

static struct history play_on(uint32_t ranks, const struct spell *spells, size_t count) {
    struct advisor advisor = advisor_new(ranks, ranks, MOVE_SECONDS, INFINITY);
    struct history history = {.ranks = ranks};
    struct pace pace = {0};
    for (const struct spell *spell = spells; spell < spells + count; spell++) {
        for (double done = 0; done < spell->seconds_alone;) {
            const bool is_held_up = spell->writes_cold && history.ranks > 1 && pace.cold_writes < 2 && pace.round > 8;
            const double seconds = is_held_up ? 6 * TICK : TICK;
            const double work = TICK * spell->speedup(history.ranks);
            const double useful = history.ranks == 1 ? work : work * spell->waste;
            done += work;
            history.seconds += seconds;
            pace.round++;
            pace.seconds += seconds;
            pace.cold_writes += is_held_up;
            pace.row_bytes += (uint64_t)(spell->row_bytes * work * TRANSITIONS_A_SECOND / history.ranks);
            pace.executing += spell->row_bytes > 0 ? useful / history.ranks : 0;
            pace.committed += (uint64_t)(work * TRANSITIONS_A_SECOND);
            pace.deep_firings += spell->cascades && history.ranks > 1 ? (uint64_t)(work * TRANSITIONS_A_SECOND) : 0;
            pace.useful += useful;
            pace.bottleneck += useful / history.ranks;
            const struct advice advice = advisor_observe(&advisor, &pace, INFINITY);
            if (advice.move == MOVE_NONE)
                continue;
            history = (struct history){history.seconds + MOVE_SECONDS / advice.ranks, history.moves + 1, advice.ranks};
            advisor_note_move(&advisor, advice.ranks, MOVE_SECONDS / advice.ranks);
            pace = (struct pace){0};
        }
    }
    return history;
}

static struct history play(const struct spell *spells, size_t count) {
    return play_on(RANKS, spells, count);
}

Test(advisor, a_run_that_scales_never_moves) {
    cr_assert_eq(play(&(struct spell){1000, linear, 1.1}, 1).moves, 0);
}

Test(advisor, a_serial_run_ends_on_one_rank_and_trials_cost_little) {
    const struct history history = play(&(struct spell){2, serial, 5}, 1);
    cr_assert(history.ranks == 1 && history.seconds < 2 * 1.04, "%u ranks, %g s", history.ranks, history.seconds);
    cr_assert_gt(history.moves, 2, "it must go on trying");
    cr_assert_lt(play(&(struct spell){100, serial, 5}, 1).seconds, 100 * 1.005);
}

Test(advisor, a_loss_that_looks_like_useful_work_is_found_by_trial) {
    const struct history history = play(&(struct spell){20, slightly_slower, 2.5}, 1);
    cr_assert(history.ranks == 1 && history.seconds < 20 * 1.05, "%u ranks, %g s", history.ranks, history.seconds);
}

/* The estimate says that this run gains a quarter. */
Test(advisor, two_ranks_that_are_often_idle_try_one_early) {
    const struct history history = play_on(2, &(struct spell){1, slightly_slower, 2}, 1);
    cr_assert(history.ranks == 1 && history.seconds < 1.1, "%u ranks, %g s", history.ranks, history.seconds);
}

Test(advisor, a_long_cascade_moves_to_one_rank_at_once) {
    cr_assert_eq(play(&(struct spell){0.005, slightly_slower, 2.5, true}, 1).ranks, 1);
    cr_assert_eq(play(&(struct spell){0.005, slightly_slower, 2.5, false}, 1).ranks, RANKS);
}

Test(advisor, two_ranks_that_mostly_make_rows_try_a_scribe_at_once) {
    cr_assert_gt(play_on(2, &(struct spell){0.02, linear, 1.1, .row_bytes = 200}, 1).moves, 0);
    cr_assert_eq(play_on(2, &(struct spell){0.02, linear, 1.1, .row_bytes = 20}, 1).moves, 0);
}

Test(advisor, the_first_writes_of_rows_are_no_reason_to_move) {
    cr_assert_eq(play_on(2, &(struct spell){0.1, linear, 1.1, .writes_cold = true}, 1).moves, 0);
}

static double hardly_at_all(uint32_t ranks) {
    return ranks == 1 ? 1 : 0.5;
}

Test(advisor, a_brief_wait_does_not_end_a_run_that_gains) {
    const struct spell spells[] = {{0.1, linear, 1.1}, {0.006, hardly_at_all, 1.1}, {0.2, linear, 1.1}};
    const struct history history = play_on(2, spells, LENGTH(spells));
    cr_assert(history.ranks == 2 && history.seconds < 1.1 * 0.3 / linear(2), "%u ranks, %g s", history.ranks,
              history.seconds);
}

Test(advisor, it_settles_between_one_rank_and_all) {
    const struct history history = play(&(struct spell){20, best_on_four, 1.1}, 1);
    cr_assert(history.ranks == 4 && history.seconds < 1.05 * 20 / best_on_four(4), "%u ranks, %g s", history.ranks,
              history.seconds);
}

Test(advisor, it_spreads_out_when_the_model_finds_its_parallelism) {
    const struct history history = play((const struct spell[]){{1, serial, 5}, {200, linear, 1.1}}, 2);
    cr_assert(history.ranks == RANKS && history.seconds < 1.5 * (1 + 200 / linear(RANKS)), "%u ranks, %g s",
              history.ranks, history.seconds);
}

/* ---- Dealing by load ---- */

enum { SIDE = 256, SAMPLES_TAKEN = 4000, HOT_PLACES = 40 * SIDE, DEALT_RANKS = 4 };

static uint32_t hot_place(uint64_t draw, uint32_t first) {
    return first + (uint32_t)(hash_mix(draw, 1) % HOT_PLACES);
}

/* The samples come from a hot band, which moves on by so many places with each. */
static struct partition deal_for_band(uint32_t stride, uint32_t width) {
    bytes problem = {0};
    const struct setting settings[] = {{"side", "256"}, {"order", "rows"}};
    struct model *model = model_build(&(struct model_request){&torus_model, settings, LENGTH(settings)}, &problem);
    const struct partition plan = {partition_block(model, DEALT_RANKS), DEALT_RANKS};
    struct ownership *blocks = ownership_of_ranges(partition_block(model, DEALT_RANKS), SIDE * SIDE, DEALT_RANKS);
    struct load_sample samples[SAMPLES_TAKEN];
    for (uint32_t i = 0; i < SAMPLES_TAKEN; i++)
        samples[i] = (struct load_sample){i * stride + (uint32_t)(hash_mix(i, 0) % width), i, 1e-5F};
    const struct partition dealt =
        deal_by_load((struct dealing){model, &plan, samples, SAMPLES_TAKEN, 1e-7}, DEALT_RANKS, blocks);
    ownership_free(blocks);
    free(plan.ranges.items);
    model_free(model);
    return dealt;
}

static double busiest_share(const struct partition *dealt, uint32_t first_hot) {
    uint32_t counts[DEALT_RANKS] = {0};
    uint32_t most = 0;
    for (uint32_t i = 0; i < SAMPLES_TAKEN; i++) {
        const uint32_t rank = dealt->ranges.items[ranges_find(&dealt->ranges, hot_place(i, first_hot))].rank;
        counts[rank]++;
        most = MAX(most, counts[rank]);
    }
    return (double)most / SAMPLES_TAKEN;
}

Test(dealing, an_even_load_stays_where_it_is) {
    cr_assert_eq(deal_for_band(0, SIDE * SIDE).ranks, 0);
}

Test(dealing, a_hot_region_that_stays_is_cut_once_for_each_rank) {
    const struct partition dealt = deal_for_band(0, HOT_PLACES);
    cr_assert_eq(dealt.ranges.count, DEALT_RANKS);
    cr_assert_lt(busiest_share(&dealt, 0), 0.3);
    free(dealt.ranges.items);
}

Test(dealing, a_hot_region_that_travels_is_balanced_where_it_has_not_been_yet) {
    const struct partition dealt = deal_for_band(6, HOT_PLACES);
    cr_assert_eq(dealt.ranks, DEALT_RANKS);
    cr_assert_leq(busiest_share(&dealt, SIDE * SIDE / 4 * 3), 0.45);
    free(dealt.ranges.items);
}

/* ---- Real runs ---- */

ProgramSuite(rebalancing);

Test(rebalancing, a_pair_that_takes_turns_starts_on_one_rank) {
    const struct outcome run = run_program(3, "run pingpong --until 50 --json");
    assert_same_result(run_program(1, "run pingpong --until 50 --json"), run);
    cr_assert_eq(outcome_number(run, "run.active_ranks"), 1);
    cr_assert_eq(outcome_number(run, "run.remote_messages"), 0);
}

#define ONE_ROOM "run room --until 1e5 --json"

Test(rebalancing, a_model_of_cascades_starts_on_one_rank_and_a_grid_does_not) {
    for (int width = 5; width <= 40; width += 35) {
        const struct outcome cascades = run_program(2, "run devstone --set width=%d --set depth=50 --json", width);
        cr_assert(outcome_number(cascades, "run.active_ranks") == 1 &&
                  outcome_number(cascades, "run.remote_messages") == 0);
    }
    cr_assert_gt(outcome_number(run_workload(2, "run epidemic --set side=12 --json"), "run.remote_messages"), 0);
}

Test(rebalancing, a_fixed_partition_stays) {
    const struct outcome run = run_program(2, "run room --until 1e3 --json --partition block");
    cr_assert(outcome_number(run, "run.active_ranks") == 2 && outcome_number(run, "run.rebalances") == 0);
}

Test(rebalancing, a_model_without_parallelism_moves_and_its_trace_and_checkpoints_are_whole) {
    const struct outcome alone = run_program(1, ONE_ROOM " --trace alone.csv --trace-until 2e4");
    const struct outcome moved = run_program(2, ONE_ROOM " --trace moved.csv --trace-until 2e4");
    assert_same_result(alone, moved);
    assert_same_file("alone.csv", "moved.csv");
    cr_assert_gt(outcome_number(moved, "run.rebalances"), 0);
    const struct outcome first = run_program(3, "run room --until 5e4 --json --checkpoint saved");
    cr_assert_gt(outcome_number(first, "run.rebalances"), 0);
    assert_same_result(alone, run_program(2, ONE_ROOM " --resume saved"));
}

Test(rebalancing, a_run_with_sleepers_ends_at_its_wall_time_and_resumes) {
    const struct outcome cut = run_program(3, "run pingpong --until 1e9 --checkpoint saved --wall-time 1s --json");
    cr_assert_str_eq(json_string_value(json_object_get(cut.json, "ended")), "checkpoint", "%s", cut.err);
    const char *until = text_format("%.0f", json_number_value(json_object_get(cut.json, "end_time")) + 100);
    assert_same_result(run_program(1, "run pingpong --until %s --json", until),
                       run_program(2, "run pingpong --until %s --resume saved --json", until));
}

Test(rebalancing, a_model_that_fits_only_on_several_ranks_stays_on_them) {
    const char *heavy = "run gossip --set peers=300 --set state=100000 --set fanout=100 --until 2 --memory 26M --json";
    assert_fails(run_workload(1, "%s", heavy), 1, "out of memory");
    cr_assert_eq(outcome_number(run_workload(3, "%s", heavy), "run.active_ranks"), 3);
}

Test(rebalancing, sleepers_wake_when_memory_runs_short) {
    const char *crowd =
        "run gossip --set peers=2000 --set fanout=100 --set container=fifo --set items=1500 --until 1 --json";
    cr_assert_eq(outcome_number(run_workload(2, "%s --set items=0 --until 0.01", crowd), "run.active_ranks"), 1);
    const struct outcome tight = run_workload(2, "%s --memory 100M", crowd);
    assert_same_result(run_workload(1, "%s", crowd), tight);
    cr_assert_eq(outcome_number(tight, "run.active_ranks"), 2);
}
