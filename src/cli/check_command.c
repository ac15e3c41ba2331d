#include "check/comparison.h"
#include "cli/command.h"
#include "output/output.h"
#include "partition/simple.h"
#include "run/crash_guard.h"
#include "run/machine_memory.h"

#include <inttypes.h>

enum { CHECK_RANKS = 3 };

static void watch(void *guard, const wd_context *ctx) {
    crash_guard_watch(guard, ctx);
}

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

static void compare(struct invocation *invocation, const struct model *second_build, size_t budget) {
    struct failure_filter failures = {.sink.commit = filter_failures};
    output_init(&failures.output, invocation->model, invocation->max_chain);
    uint32_t *owners = partition_scatter(invocation->model, CHECK_RANKS);
    struct crash_guard *guard = crash_guard_new(invocation->program);
    struct comparison comparison = {.reference_model = second_build,
                                    .kernel = {.model = invocation->model,
                                               .owners = owners,
                                               .max_chain = invocation->max_chain,
                                               .memory_budget = budget,
                                               .rehearses = true},
                                    .ranks = CHECK_RANKS,
                                    .schedule_seed = invocation->model->seed,
                                    .watch = watch,
                                    .watch_argument = guard,
                                    .agreed = &failures.sink};
    comparison_run(&comparison);
    crash_guard_free(guard);
    bytes *problem = comparison.difference.count > 0 ? &comparison.difference : &failures.output.problem;
    if (problem->count > 0)
        invocation_fail(invocation, STATUS_FAILED, "%s", bytes_text(problem));
    else
        bytes_printf(&invocation->printout,
                     "%s: the kernel agrees with the reference coordinator on all %" PRIu64
                     " transitions, with %" PRIu64 " rolled back\n",
                     invocation->model->definition->name, comparison.ending.internal + comparison.ending.external,
                     comparison.counts.undone);
    bytes_free(&comparison.difference);
    output_free(&failures.output);
    free(owners);
}

void check_command(struct invocation *invocation) {
    const char *memory = NULL;
    const struct command_option options[] = {{"memory", "SIZE", "the budget of each logical process", &memory}, {0}};
    /* The reference coordinator holds the whole model a second time. */
    size_t budget = default_memory_budget(2 * CHECK_RANKS);
    if (!invocation_load(invocation, options) || !invocation_read_size(invocation, "--memory", memory, &budget))
        return;
    struct model *second_build = model_build(&invocation->request, &invocation->problem);
    if (second_build && second_build->root->atomics == invocation->model->root->atomics)
        compare(invocation, second_build, budget);
    else
        invocation_fail(invocation, STATUS_FAILED, "%sthe model came out differently when it was built a second time",
                        second_build ? "" : "; ");
    model_free(second_build);
}
