/* Shapes of traffic that need many atomics to show: from one to all, from all to one, and both in turn. */
#include "check/comparison.h"
#include "kernel/kernel.h"
#include "partition/simple.h"

#include <criterion/criterion.h>

enum { WORKERS = 2000, LONG_SPAN = 10000 };

static wd_time every_tick(wd_context *ctx, const void *state) {
    return 1;
}

static wd_time never(wd_context *ctx, const void *state) {
    return WD_NEVER;
}

static void send_plainly(wd_context *ctx, const void *state) {
    wd_send(ctx, 0, NULL, 0);
}

static void send_to_any(wd_context *ctx, const void *state) {
    wd_send_to(ctx, 0, (uint32_t)wd_random_below(ctx, WORKERS), 0, NULL, 0);
}

static void count_firing(wd_context *ctx, void *state) {
    ++*(uint64_t *)state;
}

static void count_input(wd_context *ctx, void *state, const wd_message *input) {
    ++*(uint64_t *)state;
}

static const wd_atomic dispatcher_type = {.name = "Dispatcher",
                                          .outputs = WD_NAMES("out[]"),
                                          .state_size = sizeof(uint64_t),
                                          .time_advance = every_tick,
                                          .output = send_to_any,
                                          .internal = count_firing};
static const wd_atomic source_type = {.name = "Source",
                                      .outputs = WD_NAMES("out"),
                                      .state_size = sizeof(uint64_t),
                                      .time_advance = every_tick,
                                      .output = send_plainly,
                                      .internal = count_firing};
static const wd_atomic counter_type = {.name = "Counter",
                                       .inputs = WD_NAMES("in"),
                                       .state_size = sizeof(uint64_t),
                                       .time_advance = never,
                                       .external = count_input};

/* In the middle of an instant. */
static void accept_input(wd_context *ctx, void *state, const wd_message *input) {
    if (++*(uint64_t *)state == 3 * WORKERS + WORKERS / 3)
        wd_stop(ctx);
}

static const wd_atomic acceptor_type = {.name = "Acceptor",
                                        .inputs = WD_NAMES("in"),
                                        .state_size = sizeof(uint64_t),
                                        .time_advance = never,
                                        .external = accept_input,
                                        .stops = true};

static void count_bag(wd_context *ctx, void *state, const wd_message *bag, size_t count) {
    *(uint64_t *)state += count;
}

static const wd_atomic bag_counter_type = {.name = "BagCounter",
                                           .parallel = true,
                                           .inputs = WD_NAMES("in"),
                                           .state_size = sizeof(uint64_t),
                                           .time_advance = never,
                                           .external_bag = count_bag};

static wd_time at_once_if_odd(wd_context *ctx, const void *state) {
    return *(const uint64_t *)state % 2 ? 0 : WD_NEVER;
}

static void count_input_meanwhile(wd_context *ctx, void *state, const wd_message *input) {
    count_input(ctx, state, input);
    wd_keep_timer(ctx);
}

static const wd_atomic agent_type = {.name = "Agent",
                                     .inputs = WD_NAMES("in"),
                                     .outputs = WD_NAMES("out"),
                                     .state_size = sizeof(uint64_t),
                                     .time_advance = at_once_if_odd,
                                     .output = send_plainly,
                                     .internal = count_firing,
                                     .external = count_input};
static const wd_atomic controller_type = {.name = "Controller",
                                          .inputs = WD_NAMES("in"),
                                          .outputs = WD_NAMES("out"),
                                          .state_size = sizeof(uint64_t),
                                          .time_advance = every_tick,
                                          .output = send_plainly,
                                          .internal = count_firing,
                                          .external = count_input_meanwhile};

static wd_coupled *build_poll(wd_builder *builder, const void *parameters) {
    wd_coupled *root = wd_coupled_new(builder, "Poll", NULL, NULL);
    wd_add_atomic(root, "controller", &controller_type, NULL);
    wd_add_atomic_array(root, "agent", WORKERS / 4, &agent_type, NULL);
    wd_couple(root, "controller.out", "agent[*].in");
    wd_couple(root, "agent[*].out", "controller.in");
    return root;
}

static wd_coupled *build_farm(wd_builder *builder, const void *parameters) {
    wd_coupled *root = wd_coupled_new(builder, "Farm", NULL, NULL);
    wd_add_atomic(root, "dispatcher", &dispatcher_type, NULL);
    wd_add_atomic_array(root, "worker", WORKERS, &counter_type, NULL);
    wd_couple(root, "dispatcher.out[j]", "worker[j].in");
    return root;
}

static wd_coupled *funnel_into(wd_builder *builder, const wd_atomic *collector) {
    wd_coupled *root = wd_coupled_new(builder, "Funnel", NULL, NULL);
    wd_add_atomic_array(root, "source", WORKERS, &source_type, NULL);
    wd_add_atomic(root, "collector", collector, NULL);
    wd_couple(root, "source[*].out", "collector.in");
    return root;
}

static wd_coupled *build_funnel(wd_builder *builder, const void *parameters) {
    return funnel_into(builder, &counter_type);
}

static wd_coupled *build_stopping_funnel(wd_builder *builder, const void *parameters) {
    return funnel_into(builder, &acceptor_type);
}

static wd_coupled *build_funnel_into_bag(wd_builder *builder, const void *parameters) {
    return funnel_into(builder, &bag_counter_type);
}

static wd_time seldom(wd_context *ctx, const void *state) {
    return LONG_SPAN;
}

static const wd_atomic sluggard_type = {.name = "Sluggard",
                                        .outputs = WD_NAMES("out"),
                                        .state_size = sizeof(uint64_t),
                                        .time_advance = seldom,
                                        .output = send_plainly,
                                        .internal = count_firing};

/* On two ranks, the second has only the sluggards. */
static wd_coupled *build_lopsided(wd_builder *builder, const void *parameters) {
    wd_coupled *root = wd_coupled_new(builder, "Lopsided", NULL, NULL);
    wd_add_atomic_array(root, "source", 9, &source_type, NULL);
    wd_add_atomic(root, "collector", &counter_type, NULL);
    wd_add_atomic_array(root, "sluggard", 10, &sluggard_type, NULL);
    wd_couple(root, "sluggard[*].out", "collector.in");
    return root;
}

struct seen {
    wd_time longest_unsaved_lead;
    bool uses[MECHANISMS];
    struct lp_counts counts;
};

static void watch_step(void *argument, struct lp *lp) {
    struct seen *seen = argument;
    if (interior_exists(&lp->interior) && lp->throttle.frontier.tick > lp->mattern.gvt.tick)
        seen->longest_unsaved_lead = MAX(seen->longest_unsaved_lead, lp->throttle.frontier.tick - lp->mattern.gvt.tick);
    const struct lp_coverage coverage = lp_coverage(lp);
    for (enum mechanism mechanism = 0; mechanism < MECHANISMS; mechanism++)
        seen->uses[mechanism] |= coverage.uses[mechanism] > 0;
}

/* Asserts that the run is exact. */
static struct seen watch(wd_coupled *(*build)(wd_builder *, const void *), const char *until, uint32_t ranks) {
    const wd_model definition = {.name = "shape", .tick = "1", .build = build};
    bytes refusal = {0};
    struct model *model = model_build(&(struct model_request){&definition, .until = until}, &refusal);
    cr_assert(model, "%s", bytes_text(&refusal));
    struct ownership *ownership = ownership_of_ranges(partition_block(model, ranks), model->root->atomics, ranks);
    struct seen seen = {0};
    struct comparison comparison = {.reference_model = model,
                                    .kernel = {.model = model,
                                               .ownership = ownership,
                                               .max_chain = 1000,
                                               .memory_budget = 1 << 30,
                                               .may_fall_back = true,
                                               .forced_border_depth = model->stops},
                                    .ranks = ranks,
                                    .schedule_seed = ranks,
                                    .after_step = watch_step,
                                    .step_argument = &seen};
    comparison_run(&comparison);
    cr_assert(comparison.difference.count == 0, "%s", bytes_text(&comparison.difference));
    ownership_free(ownership);
    model_free(model);
    seen.counts = comparison.counts;
    return seen;
}

Test(traffic_shapes, a_dispatchers_rank_need_not_save) {
    cr_assert(watch(build_farm, "500", 2).uses[MECHANISM_INTERIOR]);
    cr_assert(watch(build_farm, "500", 4).uses[MECHANISM_INTERIOR]);
}

Test(traffic_shapes, nor_need_ranks_that_all_send_to_one_collector) {
    cr_assert(watch(build_funnel, "3", 2).uses[MECHANISM_INTERIOR]);
    cr_assert(watch(build_funnel, "3", 4).uses[MECHANISM_INTERIOR]);
}

Test(traffic_shapes, a_stop_takes_back_the_work_that_was_not_saved) {
    for (uint32_t ranks = 2; ranks <= 8; ranks++)
        cr_assert(watch(build_stopping_funnel, "20", ranks).uses[MECHANISM_FALLBACK_AT_STOP], "on %u ranks", ranks);
}

Test(traffic_shapes, a_controller_broadcasts_only_once_it_has_all_answers) {
    for (uint32_t ranks = 2; ranks <= 8; ranks++) {
        const struct seen seen = watch(build_poll, "30", ranks);
        cr_assert_eq(seen.counts.anti_messages, 0, "on %u ranks", ranks);
        cr_assert_not(seen.uses[MECHANISM_FALLBACK_TO_START] || seen.uses[MECHANISM_FALLBACK_TO_SNAPSHOT]);
    }
}

Test(traffic_shapes, a_long_bag_waits_until_it_is_whole) {
    bool has_waited = false;
    for (uint32_t ranks = 2; ranks <= 4; ranks++)
        has_waited |= watch(build_funnel_into_bag, "10", ranks).uses[MECHANISM_AWAITED_BEAT];
    cr_assert(has_waited);
}

/* A checkpoint would have to wait for the busy rank to get there. */
Test(traffic_shapes, a_rank_with_little_to_do_runs_no_distant_event_unsaved) {
    const struct seen seen = watch(build_lopsided, "100000", 2);
    cr_assert(seen.uses[MECHANISM_INTERIOR]);
    cr_assert_lt(seen.longest_unsaved_lead, 2 * (wd_time)LONG_SPAN);
}
