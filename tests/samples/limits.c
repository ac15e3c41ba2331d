/* The limits of a sampler and of its plan, on a model of one atomic that never moves. */
#include "check/cluster.h"
#include "runtime/sampler.h"

#include <criterion/criterion.h>

static wd_time rest(wd_context *ctx, const void *state) {
    return WD_NEVER;
}

static void observe(wd_context *ctx, const void *state, double *values) {
}

static void observe_shelves(wd_context *ctx, const void *state) {
    for (int i = 0; i < 200; i++)
        wd_sample_item(ctx, (const double[]){i}, "%1000d", i);
}

static void locate(const void *parameters, uint32_t index, int64_t *at) {
}

static const wd_observable columns[] = {{"books"}, {0}};
static const wd_series shelves = {"shelves.csv", columns, observe_shelves};
static const wd_series *const series[] = {&shelves, NULL};
static const char *const axes[][3] = {{"x", "y"}, {"x", "x"}, {"x", "books"}, {"time"}};

static wd_coupled *build_with(wd_builder *builder, const char *const *names) {
    wd_atomic *type = wd_alloc(builder, 1, sizeof *type);
    *type = (wd_atomic){.name = "Case",
                        .state_size = 8,
                        .time_advance = rest,
                        .observables = columns,
                        .observe = observe,
                        .series = series,
                        .axes = names,
                        .locate = locate};
    wd_coupled *root = wd_coupled_new(builder, "Library", NULL, NULL);
    wd_add_atomic_array(root, "case", 1, type, NULL);
    return root;
}

static wd_coupled *build_sound(wd_builder *builder, const void *parameters) {
    return build_with(builder, axes[0]);
}

static wd_coupled *build_twice(wd_builder *builder, const void *parameters) {
    return build_with(builder, axes[1]);
}

static wd_coupled *build_like_observable(wd_builder *builder, const void *parameters) {
    return build_with(builder, axes[2]);
}

static wd_coupled *build_like_time(wd_builder *builder, const void *parameters) {
    return build_with(builder, axes[3]);
}

static struct model *model_of(const wd_model *definition) {
    bytes refusal = {0};
    struct model *model = model_build(&(struct model_request){definition, .until = "5000"}, &refusal);
    cr_assert(model, "%s", bytes_text(&refusal));
    return model;
}

static void assert_refused(wd_coupled *(*build)(wd_builder *, const void *), const char *message) {
    const wd_model definition = {.name = "library", .tick = "1", .build = build};
    struct model *model = model_of(&definition);
    struct sample_plan plan = {.interval = 1, .each = allocate_zeroed(place_set_words(model), sizeof *plan.each)};
    bytes problem = {0};
    cr_assert_not(sample_plan_gather(&plan, model, &problem), "%s", message);
    cr_assert(strstr(bytes_text(&problem), message), "%s", bytes_text(&problem));
    bytes_free(&problem);
    sample_plan_free(&plan);
    model_free(model);
}

Test(sample_limits, an_axis_needs_a_name_of_its_own) {
    assert_refused(build_twice, "the type Case: it lists the axis \"x\" twice");
    assert_refused(build_like_observable, "the type Case: its axis \"books\" needs a name");
    assert_refused(build_like_time, "the type Case: its axis \"time\" needs a name");
}

static void drop_effect(struct sink *sink, const struct effect *effect) {
}

Test(sample_limits, few_samples_are_open_if_a_series_makes_them_large) {
    const wd_model definition = {.name = "library", .tick = "1", .build = build_sound};
    struct model *model = model_of(&definition);
    struct sample_plan plan = {.interval = 1};
    bytes problem = {0};
    cr_assert(sample_plan_gather(&plan, model, &problem), "%s", bytes_text(&problem));
    const struct lp_options options = {
        .model = model, .sink = &(struct sink){drop_effect}, .max_chain = 1000, .memory_budget = 1 << 30};
    struct cluster *cluster = cluster_new(options, 1, 0, NULL, &problem);
    cr_assert(cluster, "%s", bytes_text(&problem));
    struct lp *lp = cluster_lp(cluster, 0);
    struct sampler *sampler = sampler_attach(lp_context(lp), lp_population(lp), &plan, 0, false);
    lp_initialise(lp);
    for (int i = 0; i < 2; i++) {
        cr_assert(sampler_close(sampler, model->until));
        cr_assert_leq(sampler_parts(sampler)->count, 64 << 20);
        sampler_parts(sampler)->count = 0;
    }
    cr_assert_gt(sampler_first_open(sampler), 100, "the limit must not keep samples needlessly few");
    sampler_free(sampler);
    cluster_free(cluster);
    sample_plan_free(&plan);
    model_free(model);
}
