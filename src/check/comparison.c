#include "check/comparison.h"

#include "check/cluster.h"
#include "check/diagnosis.h"
#include "output/report.h"
#include "output/totals.h"
#include "reference/reference.h"

enum { ADDRESSES_TO_TRY = 256 };

/* The reference coordinator's effects, until the kernel has given the same. */
struct expectation {
    struct sink sink; /* first */
    VECTOR(struct effect) effects;
    bytes data;
    size_t matched, matched_bytes;
};

struct judge {
    struct sink sink; /* first; the kernel's */
    struct comparison *comparison;
    struct reference *reference;
    struct expectation expected;
    wd_context *kernel_context;
    bytes last_row;
    size_t addresses_to_try;
};

static void expect(struct sink *sink, const struct effect *effect) {
    struct expectation *expected = (struct expectation *)sink;
    VECTOR_PUSH(expected->effects) = *effect;
    bytes_append(&expected->data, effect->data, effect->size);
}

static void watch(const struct judge *judge, wd_context *ctx) {
    if (judge->comparison->watch)
        judge->comparison->watch(judge->comparison->watch_argument, ctx);
}

/* NULL once the reference coordinator has ended. */
static const struct effect *next_expected(struct judge *judge) {
    struct expectation *expected = &judge->expected;
    if (expected->matched == expected->effects.count) {
        expected->effects.count = expected->data.count = expected->matched = expected->matched_bytes = 0;
        watch(judge, reference_context(judge->reference));
        while (expected->effects.count == 0 && reference_step(judge->reference))
            continue;
        watch(judge, judge->kernel_context);
    }
    if (expected->effects.count == 0)
        return NULL;
    struct effect *effect = &expected->effects.items[expected->matched++];
    effect->data = expected->data.items + expected->matched_bytes;
    expected->matched_bytes += effect->size;
    return effect;
}

static bool are_equal(const struct effect *a, const struct effect *b) {
    if (!a || !b)
        return a == b;
    return a->kind == b->kind && a->place == b->place && a->tick == b->tick && a->size == b->size &&
           (a->size == 0 || memcmp(a->data, b->data, a->size) == 0);
}

/* A NULL effect says that the kernel has no more. */
static void judge_effect(struct sink *sink, const struct effect *effect) {
    struct judge *judge = (struct judge *)sink;
    struct comparison *comparison = judge->comparison;
    if (sink->broken)
        return;
    const struct effect *expected = next_expected(judge);
    if (!are_equal(expected, effect))
        explain_difference(comparison->kernel.model, expected, effect, &judge->last_row, &comparison->difference);
    else if (effect && effect->kind == EFFECT_STATE)
        explain_static_pointer(comparison->kernel.model, effect, &judge->addresses_to_try, &comparison->difference);
    sink->broken = comparison->difference.count > 0;
    if (effect && effect->kind == EFFECT_TRACE) {
        judge->last_row.count = 0;
        bytes_append(&judge->last_row, effect->data, effect->size);
    }
    if (effect && !sink->broken && comparison->agreed)
        comparison->agreed->commit(comparison->agreed, effect);
}

static void run_kernel(struct judge *judge, struct cluster *cluster) {
    scrub_stack_before_functions(reference_population(judge->reference));
    for (uint32_t rank = 0; rank < judge->comparison->ranks; rank++) {
        struct lp *lp = cluster_lp(cluster, rank);
        watch(judge, judge->kernel_context = lp_context(lp));
        lp_initialise(lp);
    }
    for (struct lp *lp = NULL; (lp = cluster_pick(cluster));) {
        watch(judge, judge->kernel_context = lp_context(lp));
        cluster_step(cluster);
    }
}

static struct totals total_up(struct comparison *comparison, const struct cluster *cluster) {
    struct totals totals = {ENDED_PASSIVE};
    for (uint32_t rank = 0; rank < comparison->ranks; rank++) {
        totals_add(&totals, totals_of(cluster_lp(cluster, rank)));
        if (comparison->difference.count == 0)
            bytes_append_all(&comparison->difference, lp_abort_reason(cluster_lp(cluster, rank)));
    }
    comparison->counts = totals.counts;
    comparison->ending = (struct ending){totals.ended, totals.counts.internal, totals.counts.external};
    comparison->resumptions = cluster_resumptions(cluster);
    return totals;
}

static void compare_endings(const struct judge *judge, uint64_t digest) {
    struct comparison *comparison = judge->comparison;
    const struct ending expected = reference_ending(judge->reference);
    const struct ending actual = comparison->ending;
    const bool same_end = expected.internal == actual.internal && expected.external == actual.external &&
                          digest == population_digest(reference_population(judge->reference));
    if (expected.ended != actual.ended || (expected.ended != ENDED_FAILED && !same_end))
        bytes_append_text(&comparison->difference, "the kernel and the reference coordinator end differently");
}

static void compare_reports(struct judge *judge, const struct cluster *cluster, wd_time end_time) {
    const struct comparison *comparison = judge->comparison;
    const struct population *population = reference_population(judge->reference);
    struct reporter reporters[2];
    reporter_init(&reporters[0], comparison->reference_model, (struct observers){.files = true});
    reporter_init(&reporters[1], comparison->kernel.model, (struct observers){.files = true});
    if (comparison->ending.ended == ENDED_PASSIVE)
        reporters[0].context.passive_until = reporters[1].context.passive_until = population->model->until;
    FOR_EACH_ATOMIC(atomic, population) {
        const uint32_t rank = comparison->kernel.owners ? comparison->kernel.owners[atomic->place] : 0;
        watch(judge, &reporters[0].context);
        const bool reported = reporter_run_one(&reporters[0], atomic, end_time, &judge->expected.sink);
        watch(judge, judge->kernel_context = &reporters[1].context);
        reporter_run_one(&reporters[1], population_find(lp_population(cluster_lp(cluster, rank)), atomic->place),
                         end_time, &judge->sink);
        judge_effect(&judge->sink, NULL);
        if (!reported || judge->sink.broken)
            break;
    }
    watch(judge, NULL);
    reporter_free(&reporters[0]);
    reporter_free(&reporters[1]);
}

void comparison_run(struct comparison *comparison) {
    struct judge judge = {.sink.commit = judge_effect,
                          .comparison = comparison,
                          .expected.sink.commit = expect,
                          .addresses_to_try = ADDRESSES_TO_TRY};
    struct lp_options options = comparison->kernel;
    options.sink = &judge.sink;
    options.observers =
        (struct observers){.trace = !comparison->is_untraced, .files = true, .states = !comparison->is_untraced};
    struct cluster *cluster =
        cluster_new(options, comparison->ranks, comparison->schedule_seed, &comparison->difference);
    if (!cluster)
        return;
    judge.reference =
        reference_new(comparison->reference_model, options.observers, options.max_chain, &judge.expected.sink);
    run_kernel(&judge, cluster);
    const struct totals totals = total_up(comparison, cluster);
    if (comparison->difference.count == 0)
        judge_effect(&judge.sink, NULL);
    if (comparison->difference.count == 0)
        compare_endings(&judge, totals.digest);
    if (comparison->difference.count == 0 && comparison->ending.ended != ENDED_FAILED)
        compare_reports(&judge, cluster, totals_end_time(&totals, options.model->until));
    watch(&judge, NULL);
    reference_free(judge.reference);
    cluster_free(cluster);
    free(judge.expected.effects.items);
    bytes_free(&judge.expected.data);
    bytes_free(&judge.last_row);
}
