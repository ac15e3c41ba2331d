/* Random models on many logical processes under hostile schedules, against the reference coordinator. The kernel itself
 * aborts if a message arrives below GVT. To replay or go further: WARPDEVS_SEEDS=FIRST,COUNT. */
#include "base/hash.h"
#include "check/comparison.h"
#include "gvt/vote.h"
#include "kernel/couriers.h"
#include "kernel/criers.h"
#include "kernel/crowds.h"
#include "kernel/dealers.h"
#include "kernel/random_deals.h"
#include "kernel/random_model.h"

#include <criterion/criterion.h>
#include <stdio.h>

enum { SEEDS_IN_A_TEST = 1100 };
/* Ten times what any seed needs. A run that takes more has stalled, or is undoing the same work for ever. */
enum { MOST_STEPS_FOR_A_RANK = 250000 };

struct coverage {
    uint64_t endings[ENDED_FAILED + 1];
    uint64_t transitions, confluent, undone, anti_messages, renewed, long_chains, with_groups, on_many_ranks;
    struct cluster_moves moves;
    uint64_t models_with[MECHANISMS], lone_models_with[MECHANISMS]; /* on several ranks, and on one */
};

/* One model on one number of ranks. */
struct trial {
    unsigned long long seed;
    uint32_t ranks;
    uint64_t steps;
    bool has_used[MECHANISMS];
};

static void inspect_step(void *argument, struct lp *lp) {
    struct trial *trial = argument;
    const char *broken = NULL;
    /* Criterion's assertions are slow even when they hold. */
    if (!lp_is_valid(lp, &broken))
        cr_assert_fail("seed %llu on %u ranks breaks an invariant: %s", trial->seed, trial->ranks, broken);
    if (++trial->steps > (uint64_t)MOST_STEPS_FOR_A_RANK * trial->ranks)
        cr_assert_fail("seed %llu on %u ranks does not end", trial->seed, trial->ranks);
    const struct lp_coverage coverage = lp_coverage(lp);
    for (enum mechanism mechanism = 0; mechanism < MECHANISMS; mechanism++)
        trial->has_used[mechanism] |= coverage.uses[mechanism] > 0;
}

static bool is_redealt(uint64_t seed) {
    return hash_mix(seed, 9) % 2 == 0;
}

static void compare_on(const struct model *model, uint32_t ranks, struct coverage *coverage) {
    const uint64_t seed = model->seed;
    /* Their mechanisms are off while a run is traced. */
    const bool is_often_untraced =
        strcmp(model->root->name, "Islands") == 0 || is_crowd(model) || strcmp(model->root->name, "Country") == 0;
    struct ownership *ownership = ranks > 1 ? deal_at_random(model, ranks, seed) : NULL;
    struct trial trial = {seed, ranks};
    struct comparison comparison = {.reference_model = model,
                                    .kernel = {.model = model,
                                               .ownership = ownership,
                                               .max_chain = hash_mix(seed, 3) % 8 == 0 ? 1 + seed % 16 : 1000000,
                                               .memory_budget = hash_mix(seed, 4) % 4 == 0 ? 4 << 20 : 1 << 30,
                                               .may_pause = hash_mix(seed, 7) % 2 == 0,
                                               .may_fall_back = hash_mix(seed, 9) % 3 != 0,
                                               .forced_border_depth = (uint32_t)(hash_mix(seed, 10) % 4),
                                               .forced_many = (uint32_t)(hash_mix(seed, 11) % 4),
                                               .rehearses = hash_mix(seed, 5) % 8 == 0},
                                    .ranks = ranks,
                                    .schedule_seed = seed,
                                    .redeal = is_redealt(seed) ? redeal : NULL,
                                    .after_step = inspect_step,
                                    .step_argument = &trial,
                                    .is_untraced = hash_mix(seed, 8) % (is_often_untraced ? 2 : 4) == 0};
    comparison_run(&comparison);
    cr_assert(comparison.difference.count == 0, "seed %llu on %u ranks: %s", (unsigned long long)seed, ranks,
              bytes_text(&comparison.difference));
    ownership_free(ownership);
    uint64_t *models_with = ranks == 1 ? coverage->lone_models_with : coverage->models_with;
    for (enum mechanism mechanism = 0; mechanism < MECHANISMS; mechanism++)
        models_with[mechanism] += trial.has_used[mechanism] && !comparison.kernel.rehearses;
    if (ranks == 1)
        return;
    coverage->endings[comparison.ending.ended]++;
    coverage->transitions += ending_transitions(comparison.ending);
    coverage->confluent += comparison.ending.confluent;
    coverage->undone += comparison.kernel.rehearses ? 0 : comparison.counts.undone;
    coverage->anti_messages += comparison.kernel.rehearses ? 0 : comparison.counts.anti_messages;
    coverage->renewed += comparison.counts.renewed;
    coverage->long_chains += comparison.counts.longest_chain > VOTE_RUNS;
    coverage->with_groups += model->root->holds_select_function;
    coverage->moves.all += comparison.moves.all;
    coverage->moves.inside_instants += comparison.moves.inside_instants;
    coverage->moves.to_one_rank += comparison.moves.to_one_rank;
    coverage->moves.from_one_rank += comparison.moves.from_one_rank;
    coverage->on_many_ranks += ranks > 32;
}

static void compare_seed(const wd_model *definition, uint64_t seed, struct coverage *seen) {
    char until[24];
    (void)snprintf(until, sizeof until, "%d", hash_mix(seed, 1) % 2 ? (int)(hash_mix(seed, 6) % 30) : 100000);
    bytes refusal = {0};
    struct model *model =
        model_build(&(struct model_request){.definition = definition, .until = until, .seed = seed}, &refusal);
    cr_assert(model, "seed %llu: %s", (unsigned long long)seed, bytes_text(&refusal));
    const uint64_t luck = hash_mix(seed, 2);
    compare_on(model, 1, seen);
    compare_on(model, 2 + (uint32_t)(luck / 32 % (luck % 32 == 0 ? 63 : 5)), seen);
    model_free(model);
}

/* Few random models take these paths. */
static bool has_its_own_model(enum mechanism mechanism) {
    return mechanism == MECHANISM_OVERTAKEN_ANTI_MESSAGE || mechanism == MECHANISM_CANCELLED_MULTICAST ||
           mechanism == MECHANISM_FALLBACK_AT_STOP || mechanism >= MECHANISM_DENSE_LATCHES;
}

static bool is_for_bags(enum mechanism mechanism) {
    return mechanism >= MECHANISM_UNDONE_BAG;
}

struct seeds {
    uint64_t first, count;
    bool are_usual; /* the coverage is known only for those */
};

static struct seeds seeds_to_try(uint64_t usual_count) {
    char *range = getenv("WARPDEVS_SEEDS");
    if (!range)
        return (struct seeds){0, usual_count, true};
    const uint64_t first = strtoull(range, &range, 10);
    return (struct seeds){first, *range ? strtoull(range + 1, NULL, 10) : 1};
}

/* False if the seeds were not the usual ones. */
static bool compare_seeds(const wd_model *definition, uint64_t part, struct coverage *coverage) {
    const struct seeds seeds = seeds_to_try(2 * (uint64_t)SEEDS_IN_A_TEST);
    struct coverage seen = {0};
    for (uint64_t seed = seeds.first + part; seed < seeds.first + seeds.count; seed += 2)
        compare_seed(definition, seed, &seen);
    cr_log_info("%llu transitions, %llu undone, %llu anti-messages, %llu inputs renewed, %llu models with long chains",
                (unsigned long long)seen.transitions, (unsigned long long)seen.undone,
                (unsigned long long)seen.anti_messages, (unsigned long long)seen.renewed,
                (unsigned long long)seen.long_chains);
    *coverage = seen;
    return seeds.are_usual;
}

static void compare_classic_seeds(uint64_t part) {
    struct coverage seen;
    if (!compare_seeds(&random_model, part, &seen))
        return;
    cr_assert(seen.undone > 50000 && seen.anti_messages > 10000 && seen.renewed > 1000 && seen.long_chains > 50);
    for (enum mechanism mechanism = 0; mechanism < MECHANISMS; mechanism++)
        cr_assert(seen.models_with[mechanism] > 30 || has_its_own_model(mechanism) || is_for_bags(mechanism),
                  "mechanism %d is used by only %llu models", mechanism,
                  (unsigned long long)seen.models_with[mechanism]);
    cr_assert(seen.with_groups > 100 && seen.on_many_ranks > 5 && seen.moves.all > 200);
    cr_assert(seen.moves.inside_instants > 200 && seen.moves.to_one_rank > 50 && seen.moves.from_one_rank > 50);
    cr_assert(seen.endings[ENDED_UNTIL] > 50 && seen.endings[ENDED_PASSIVE] > 50);
    cr_assert(seen.endings[ENDED_STOPPED] > 50 && seen.endings[ENDED_FAILED] > 50);
}

Test(schedules, even_seeds) {
    compare_classic_seeds(0);
}

Test(schedules, odd_seeds) {
    compare_classic_seeds(1);
}

static uint64_t least_models_with_bags(enum mechanism mechanism) {
    if (mechanism == MECHANISM_JOURNAL_OF_BAGS) /* only a fifth of the models have large states */
        return 30;
    return is_for_bags(mechanism) ? 100 : 10;
}

static void compare_parallel_seeds(uint64_t part) {
    struct coverage seen;
    if (!compare_seeds(&random_parallel_model, part, &seen))
        return;
    cr_assert(seen.confluent > 10000 && seen.undone > 20000 && seen.renewed > 300, "%llu confluent, %llu undone",
              (unsigned long long)seen.confluent, (unsigned long long)seen.undone);
    /* These include rollbacks of bags that were half filled, whether they had been taken or were still open. */
    for (enum mechanism mechanism = 0; mechanism < MECHANISMS; mechanism++)
        cr_assert(seen.models_with[mechanism] > least_models_with_bags(mechanism) || has_its_own_model(mechanism),
                  "mechanism %d is used by only %llu models", mechanism,
                  (unsigned long long)seen.models_with[mechanism]);
    cr_assert(seen.moves.inside_instants > 200 && seen.moves.to_one_rank > 50 && seen.moves.from_one_rank > 50);
    cr_assert(seen.endings[ENDED_STOPPED] > 50 && seen.endings[ENDED_FAILED] > 50 && seen.with_groups > 50);
    cr_assert_gt(seen.lone_models_with[MECHANISM_POSTCARDS], 30);
}

Test(schedules, even_seeds_with_bags) {
    compare_parallel_seeds(0);
}

Test(schedules, odd_seeds_with_bags) {
    compare_parallel_seeds(1);
}

static struct coverage compare_own_model(const wd_model *definition) {
    struct coverage seen = {0};
    for (uint64_t seed = 0; seed < 200; seed++) {
        bytes refusal = {0};
        struct model *model =
            model_build(&(struct model_request){.definition = definition, .seed = 4 * seed}, &refusal);
        cr_assert(model, "%s", bytes_text(&refusal));
        compare_on(model, 3, &seen);
        model_free(model);
    }
    return seen;
}

/* A delivery before the horizon overtakes the anti-message of an earlier one. */
Test(schedules, an_anti_message_is_overtaken) {
    cr_assert_gt(compare_own_model(&dealers_model).models_with[MECHANISM_OVERTAKEN_ANTI_MESSAGE], 30);
}

Test(schedules, a_broadcast_is_cancelled) {
    const struct coverage seen = compare_own_model(&criers_model);
    cr_assert_gt(seen.models_with[MECHANISM_CANCELLED_MULTICAST], 30);
    cr_assert_gt(seen.models_with[MECHANISM_BEACON], 30);
}

Test(schedules, latches_and_circulars) {
    struct coverage seen = {0};
    for (uint64_t seed = 0; seed < 500; seed++) {
        bytes refusal = {0};
        struct model *model = model_build(&(struct model_request){.definition = &crowds_model, .seed = seed}, &refusal);
        cr_assert(model, "%s", bytes_text(&refusal));
        compare_on(model, 1, &seen);
        /* A run that is dealt anew may have come to one rank, so it shows nothing about several. */
        compare_on(model, 2 + (uint32_t)(seed / 4 % 2), is_redealt(seed) ? &(struct coverage){0} : &seen);
        model_free(model);
    }
    for (enum mechanism mechanism = MECHANISM_DENSE_LATCHES; mechanism < MECHANISM_STRIDE; mechanism++) {
        cr_expect_gt(seen.lone_models_with[mechanism], 10, "mechanism %d", mechanism);
        cr_expect(seen.models_with[mechanism] > 10 || mechanism >= MECHANISM_CIRCULAR_OVER_LAST, "mechanism %d",
                  mechanism);
    }
}

Test(schedules, strides) {
    struct coverage seen = {0};
    const struct seeds seeds = seeds_to_try(1000);
    for (uint64_t seed = seeds.first; seed < seeds.first + seeds.count; seed++) {
        bytes refusal = {0};
        struct model *model =
            model_build(&(struct model_request){.definition = &couriers_model, .seed = seed}, &refusal);
        cr_assert(model, "%s", bytes_text(&refusal));
        compare_on(model, 1, &seen);
        compare_on(model, 2 + (uint32_t)(seed / 4 % 3), is_redealt(seed) ? &(struct coverage){0} : &seen);
        model_free(model);
    }
    if (!seeds.are_usual)
        return;
    for (enum mechanism mechanism = MECHANISM_STRIDE; mechanism < MECHANISMS; mechanism++)
        cr_expect(seen.lone_models_with[mechanism] > 50 && seen.models_with[mechanism] > 25,
                  "mechanism %d: %llu models on one rank, and %llu on several", mechanism,
                  (unsigned long long)seen.lone_models_with[mechanism],
                  (unsigned long long)seen.models_with[mechanism]);
    cr_expect(seen.endings[ENDED_UNTIL] > 25 && seen.endings[ENDED_PASSIVE] > 25 && seen.endings[ENDED_FAILED] > 25);
    cr_expect(seen.undone > 10000 && seen.anti_messages > 1000);
}
