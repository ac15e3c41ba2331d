/* Samples of random models on many logical processes, under hostile schedules. Each is compared with the states that
 * the reference coordinator leaves when it runs until the sample's time. */
#include "base/hash.h"
#include "check/cluster.h"
#include "kernel/crowds.h"
#include "kernel/random_deals.h"
#include "kernel/random_model.h"
#include "output/samples.h"
#include "reference/reference.h"
#include "runtime/sampler.h"

#include <criterion/criterion.h>

enum { MOST_RANKS = 4, MAX_CHAIN = 1000000, FIRST_SAMPLES_TO_CHECK = 12, LATER_SAMPLES_TO_CHECK = 3 };

struct coverage {
    uint64_t samples, fallbacks, stops;
    uint64_t latched[READ_RESTLESS + 1], undone_with[READ_RESTLESS + 1]; /* by the way of reading */
};

static void drop_effect(struct sink *sink, const struct effect *effect) {
}

static void print_expected_row(const struct model *model, const struct sample_plan *plan, wd_time time, bytes *row) {
    struct model shorter = *model;
    shorter.until = time;
    struct reference *reference =
        reference_new(&shorter, (struct wanted_effects){0}, MAX_CHAIN, &(struct sink){drop_effect});
    while (reference_step(reference))
        continue;
    struct exact_sum *sums = allocate_zeroed(plan->columns.count, sizeof *sums);
    wd_context *ctx = reference_context(reference);
    ctx->now = time;
    FOR_EACH_ATOMIC(atomic, reference_population(reference)) {
        double values[WD_MAX_OBSERVABLES] = {0};
        ctx->atomic = atomic;
        atomic->behaviour->type->observe(ctx, atomic->state, values);
        for (size_t i = 0; i < plan->columns.count; i++)
            exact_sum_add(&sums[i], values[i], 1);
    }
    bytes_append_integer(row, time);
    for (size_t i = 0; i < plan->columns.count; i++) {
        const double divisor = plan->columns.items[i].fold == WD_MEAN ? (double)sums[i].terms : 1;
        bytes_append_char(row, ',');
        if (divisor > 0)
            bytes_append_real(row, exact_sum_value(&sums[i]) / divisor);
    }
    bytes_append_char(row, '\n');
    free(sums);
    reference_free(reference);
}

/* Joins the ranks' parts of the samples up to the last, and checks the first few and some others. */
static void check_samples(const struct model *model, const struct sample_plan *plan, struct sampler *const *samplers,
                          uint32_t ranks, int64_t last, struct coverage *seen) {
    const struct sample_part *parts[MOST_RANKS];
    for (uint32_t rank = 0; rank < ranks; rank++) {
        while (sampler_first_open(samplers[rank]) <= last)
            cr_assert(sampler_close(samplers[rank], last * plan->interval));
        parts[rank] = (const struct sample_part *)sampler_parts(samplers[rank])->items;
    }
    struct samples samples;
    samples_init(&samples, model, plan);
    bytes expected = {0};
    bytes *actual = &samples.rows[FILE_OF_TOTALS];
    for (int64_t number = plan->first; number <= last; number++) {
        expected.count = actual->count = 0;
        samples_add(&samples, parts, ranks, &expected);
        for (uint32_t rank = 0; rank < ranks; rank++)
            parts[rank] = (const struct sample_part *)((const char *)parts[rank] + parts[rank]->size);
        if (number >= FIRST_SAMPLES_TO_CHECK && number < last &&
            hash_mix(model->seed, (uint64_t)number) % (uint64_t)last >= LATER_SAMPLES_TO_CHECK)
            continue;
        print_expected_row(model, plan, number * plan->interval, &expected);
        if (strcmp(bytes_text(actual), bytes_text(&expected)) != 0)
            cr_assert_fail("seed %llu on %u ranks has %s for %s", (unsigned long long)model->seed, ranks, actual->items,
                           expected.items);
        seen->samples++;
    }
    bytes_free(&expected);
    samples_free(&samples);
}

static void note_coverage(struct lp *lp, const struct sample_plan *plan, struct coverage *seen) {
    const struct lp_coverage coverage = lp_coverage(lp);
    seen->undone_with[plan->kinds[0].reading] += lp_counts(lp).undone;
    seen->latched[plan->kinds[0].reading] += coverage.uses[MECHANISM_LOCKSTEP] > 0;
    seen->fallbacks += coverage.uses[MECHANISM_FALLBACK_TO_START] + coverage.uses[MECHANISM_FALLBACK_TO_SNAPSHOT] > 0;
    seen->stops += lp_ended(lp) == ENDED_STOPPED;
}

static void compare_on(const struct model *model, const struct sample_plan *plan, uint32_t ranks,
                       struct coverage *seen) {
    const uint64_t seed = model->seed;
    struct ownership *ownership = ranks > 1 ? deal_at_random(model, ranks, seed) : NULL;
    const struct lp_options options = {.model = model,
                                       .ownership = ownership,
                                       .sink = &(struct sink){drop_effect},
                                       .max_chain = MAX_CHAIN,
                                       .memory_budget = 1 << 30,
                                       .may_fall_back = hash_mix(seed, 3) % 3 != 0,
                                       .forced_border_depth = (uint32_t)(hash_mix(seed, 4) % 4),
                                       .forced_many = (uint32_t)(hash_mix(seed, 5) % 4)};
    bytes problem = {0};
    struct cluster *cluster = cluster_new(options, ranks, seed, NULL, &problem);
    cr_assert(cluster, "%s", bytes_text(&problem));
    struct sampler *samplers[MOST_RANKS];
    for (uint32_t rank = 0; rank < ranks; rank++) {
        struct lp *lp = cluster_lp(cluster, rank);
        samplers[rank] = sampler_attach(lp_context(lp), lp_population(lp), plan, plan->first, ranks == 1);
        lp_initialise(lp);
    }
    while (cluster_pick(cluster))
        cluster_step(cluster);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        cr_assert_eq(lp_abort_reason(cluster_lp(cluster, rank))->count, 0);
        note_coverage(cluster_lp(cluster, rank), plan, seen);
    }
    if (lp_ended(cluster_lp(cluster, 0)) != ENDED_FAILED)
        check_samples(model, plan, samplers, ranks, model->until / plan->interval, seen);
    for (uint32_t rank = 0; rank < ranks; rank++)
        sampler_free(samplers[rank]);
    cluster_free(cluster);
    ownership_free(ownership);
}

/* A long run has more samples than can be open at once. */
static struct coverage compare_seeds(const wd_model *definition, uint64_t seeds) {
    struct coverage seen = {0};
    for (uint64_t seed = 0; seed < seeds; seed++) {
        const char *until = definition->until ? NULL : seed % 8 == 0 ? "3000" : "30";
        bytes refusal = {0};
        struct model *model = model_build(&(struct model_request){definition, .until = until, .seed = seed}, &refusal);
        cr_assert(model, "%s", bytes_text(&refusal));
        struct sample_plan plan = {.interval = 1 + (wd_time)(hash_mix(seed, 1) % 5 / 2),
                                   .first = seed % 5 == 0 ? 2 : 0};
        cr_assert(sample_plan_gather(&plan, model, &refusal), "%s", bytes_text(&refusal));
        compare_on(model, &plan, 1 + (uint32_t)(hash_mix(seed, 2) % MOST_RANKS), &seen);
        sample_plan_free(&plan);
        model_free(model);
    }
    return seen;
}

static void compare_random_models(const wd_model *definition) {
    const struct coverage seen = compare_seeds(definition, 700);
    cr_assert(seen.samples > 5000 && seen.fallbacks > 10 && seen.stops > 10, "%lu samples, %lu fallbacks, %lu stops",
              seen.samples, seen.fallbacks, seen.stops);
    for (size_t reading = 0; reading < LENGTH(seen.undone_with); reading++)
        cr_assert_gt(seen.undone_with[reading], 1000, "reading %zu has few rollbacks", reading);
}

Test(sample_schedules, classic_models) {
    compare_random_models(&random_model);
}

Test(sample_schedules, models_with_bags) {
    compare_random_models(&random_parallel_model);
}

Test(sample_schedules, lattices_with_latches) {
    const struct coverage seen = compare_seeds(&crowds_model, 600);
    cr_assert(seen.latched[READ_STEADY] > 5 && seen.latched[READ_COUNTED] > 5, "%lu and %lu", seen.latched[READ_STEADY],
              seen.latched[READ_COUNTED]);
}
