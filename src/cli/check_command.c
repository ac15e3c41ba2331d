#include "check/comparison.h"
#include "cli/command.h"
#include "model/lattice.h"
#include "model/likeness.h"
#include "output/output.h"
#include "partition/simple.h"
#include "run/machine_memory.h"
#include "run/placement.h"
#include "runtime/crash_guard.h"

#include <inttypes.h>

enum { CHECK_RANKS = 3 };

/* Passes on only what explains a failure of the model. */
struct failure_filter {
    struct sink sink; /* first */
    struct output output;
};

static void filter_failures(struct sink *sink, const struct effect *effect) {
    struct sink *output = &((struct failure_filter *)sink)->output.sink;
    if (effect->kind == EFFECT_ERROR || effect->kind == EFFECT_DEEP_FIRING || effect->kind == EFFECT_CHAIN_LIMIT)
        output->commit(output, effect);
}

/* A plain run takes short ways that a traced and rehearsed one does not, and some rest on a lattice's promise. */
static void compare_plain_run(struct comparison *rehearsed) {
    const struct lp_options *kernel = &rehearsed->kernel;
    struct comparison plain = {.reference_model = rehearsed->reference_model,
                               .kernel = {.model = kernel->model,
                                          .max_chain = kernel->max_chain,
                                          .memory_budget = kernel->memory_budget * CHECK_RANKS},
                               .ranks = 1,
                               .is_untraced = true,
                               .guard = rehearsed->guard};
    comparison_run(&plain);
    if (plain.difference.count > 0)
        bytes_printf(&rehearsed->difference, "a lattice's latches may not be what its atomics do with their bags: %s",
                     bytes_text(&plain.difference));
    bytes_free(&plain.difference);
}

static void compare(struct invocation *invocation, const struct model *second_build, size_t budget) {
    struct failure_filter failures = {.sink.commit = filter_failures};
    output_init(&failures.output, invocation->job.model, invocation->job.max_chain);
    const struct model *model = invocation->job.model;
    struct ownership *ownership =
        ownership_of_ranges(partition_scatter(model, CHECK_RANKS), model->root->atomics, CHECK_RANKS);
    struct crash_guard *guard = crash_guard_new(invocation->job.program);
    struct comparison comparison = {.reference_model = second_build,
                                    .kernel = {.model = invocation->job.model,
                                               .ownership = ownership,
                                               .max_chain = invocation->job.max_chain,
                                               .memory_budget = budget,
                                               .rehearses = true},
                                    .ranks = CHECK_RANKS,
                                    .schedule_seed = invocation->job.model->seed,
                                    .audits = true,
                                    .guard = guard,
                                    .agreed = &failures.sink};
    comparison_run(&comparison);
    if (comparison.difference.count == 0 && failures.output.problem.count == 0 && model_has_latches(model))
        compare_plain_run(&comparison);
    crash_guard_free(guard);
    bytes *problem = comparison.difference.count > 0 ? &comparison.difference : &failures.output.problem;
    if (problem->count > 0)
        job_fail(&invocation->job, STATUS_FAILED, "%s", bytes_text(problem));
    else
        bytes_printf(&invocation->printout,
                     "%s: the kernel agrees with the reference coordinator on all %" PRIu64
                     " transitions, with %" PRIu64 " rolled back\n",
                     invocation->job.model->definition->name, ending_transitions(comparison.ending),
                     comparison.counts.undone);
    bytes_free(&comparison.difference);
    output_free(&failures.output);
    ownership_free(ownership);
}

/* NULL, after failing the job, unless it comes out as it did the first time. */
static struct model *build_again(struct job *job) {
    struct model_request request = job->request;
    request.share = NULL;
    request.earlier_build = job->model;
    struct model *again = model_build(&request, &job->problem);
    if (!again) {
        job_fail(job, STATUS_FAILED, "; the model was refused only when it was built a second time");
        return NULL;
    }
    const struct likeness first = likeness_of(job->model);
    const struct likeness second = likeness_of(again);
    const char *difference = likeness_difference(&first, &second);
    if (!difference)
        return again;
    job_fail(job, STATUS_FAILED, "the model came out differently when it was built a second time, in its %s",
             difference);
    model_free(again);
    return NULL;
}

void check_command(struct invocation *invocation) {
    const char *memory = NULL;
    const struct command_option options[] = {{"memory", "SIZE", "the budget of each logical process", &memory}, {0}};
    /* The reference coordinator holds the whole model a second time. */
    size_t budget = default_memory_budget(2 * CHECK_RANKS);
    if (!invocation_load(invocation, options) || !read_size(&invocation->job, "--memory", memory, &budget) ||
        !model_may_fit(&invocation->job, budget * CHECK_RANKS))
        return;
    struct model *second_build = build_again(&invocation->job);
    if (second_build)
        compare(invocation, second_build, budget);
    model_free(second_build);
}
