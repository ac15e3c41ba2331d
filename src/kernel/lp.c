/* Creates and destroys a logical process, and answers questions about it. */
#include "kernel/kernel.h"

/* A model is refused at once if its paths would not fit even at this size. */
enum { LEAST_BYTES_FOR_A_PATH = 24 };

static bool populate(struct lp *lp, bytes *problem, bool *is_bad_input) {
    const struct lp_options *options = &lp->options;
    const size_t budget = options->memory_budget;
    population_plan(&lp->population, options->model, options->ownership, options->rank);
    const size_t states = population_bytes(&lp->population);
    const double paths = options->model->root->paths * LEAST_BYTES_FOR_A_PATH * (double)lp->population.count /
                         MAX(options->model->root->atomics, 1);
    if (lp->population.size > MAX_POPULATION_BYTES) {
        bytes_append_text(problem, "the states of one rank's atomics may take 32 GiB at most; use more ranks");
        return false;
    }
    if ((double)states + paths > (double)budget) {
        lp->routes.memory.used = (size_t)paths;
        budget_explain(&lp->context, 0, problem);
        return false;
    }
    population_fill(&lp->population);
    if (fallback_is_possible(options))
        address_set_init(&lp->interior.sources, &lp->population);
    history_init(&lp->history, states, budget);
    throttle_init(&lp->throttle, &lp->chains, states, budget);
    pacer_init(&lp->pacer, options->model->root->atomics / (options->transport ? options->transport->ranks : 1));
    select_groups_build(&lp->groups, &lp->population);
    if (!routes_build(&lp->routes, &lp->population, budget - states, problem)) {
        *is_bad_input = problem->count > 0;
        if (!*is_bad_input)
            budget_explain(&lp->context, 0, problem);
        return false;
    }
    beacons_find(lp);
    bags_init(&lp->bags, &lp->population);
    latches_init(&lp->latches, &lp->bags, &lp->routes);
    stride_init(lp);
    lp->context.store.budget = budget - states - lp->routes.memory.used;
    return true;
}

struct lp *lp_new(const struct lp_options *options, bytes *problem, bool *is_bad_input) {
    struct lp *lp = allocate_zeroed(1, sizeof *lp);
    lp->options = *options;
    lp->costs = simulated_costs();
    context_init(&lp->context, options->model, options->wanted);
    lp->context.emit = effects_emit;
    lp->context.stop = halts_stop;
    lp->context.explain_memory = budget_explain;
    chains_init(&lp->chains);
    event_queue_init(&lp->pending.queue, &lp->chains);
    event_queue_init(&lp->effects.queue, &lp->chains);
    execution_init(lp);
    sections_init(lp);
    gauge_init(&lp->gauge, options->samples_load);
    course_init(&lp->course, options->model->until, fallback_is_possible(options));
    if (options->transport) {
        lp->stopwatch.transport = options->transport;
        channels_init(&lp->channels, options->transport, &lp->chains);
        mattern_init(&lp->mattern, &lp->chains, &lp->channels.relay);
    }
    *is_bad_input = false;
    if (populate(lp, problem, is_bad_input))
        return lp;
    lp_free(lp);
    return NULL;
}

void lp_schedule_first(struct lp *lp, struct atomic *atomic, wd_time tick, uint64_t cause) {
    struct atomic *unit = atomic->group ? select_groups_update(&lp->groups, atomic) : atomic;
    unit->progress.next_order =
        unit->progress.next == tick ? chains_wake(&lp->chains, tick, cause, unit->place) : order_alone(unit->place);
    if (!unit->is_parallel) {
        pending_schedule(&lp->pending, unit, -1);
        return;
    }
    cohort_invite(&lp->cohort, population_address_of(&lp->population, unit), 1);
    cohort_schedule(lp, &lp->cohort, &lp->population, unit, order_beat(unit->progress.next_order), -1);
}

void lp_initialise(struct lp *lp) {
    execution_initialise_atomics(lp);
    fallback_note_origin(&lp->fallback, NULL);
    throttle_begin(&lp->throttle, lp_bytes_spent(lp));
}

void lp_free(struct lp *lp) {
    if (!lp)
        return;
    context_free(&lp->context);
    execution_free(&lp->execution);
    population_free(&lp->population);
    routes_free(&lp->routes);
    select_groups_free(&lp->groups);
    chains_free(&lp->chains);
    history_free(&lp->history);
    interior_free(&lp->interior);
    fallback_free(&lp->fallback);
    free(lp->halts.all.items);
    bytes_free(&lp->course.abort_reason);
    throttle_free(&lp->throttle);
    free(lp->gauge.samples);
    channels_free(&lp->channels);
    bags_free(&lp->bags);
    latches_free(&lp->latches);
    free(lp->cohort.addresses.items);
    stride_trim(&lp->stride);
    pool_free(&lp->pending.messages);
    event_queue_free(&lp->pending.queue);
    pool_free(&lp->effects.messages);
    event_queue_free(&lp->effects.queue);
    rollback_free(&lp->rollback);
    sections_free(&lp->sections);
    free(lp);
}

struct lp_counts lp_counts(const struct lp *lp) {
    struct lp_counts counts = lp->inherited;
    counts.internal += lp_kept(lp, TRANSITION_INTERNAL);
    counts.external += lp_kept(lp, TRANSITION_EXTERNAL);
    counts.confluent += lp_kept(lp, TRANSITION_CONFLUENT);
    counts.undone += lp_undone(lp);
    counts.remote_messages += lp->execution.remote_messages;
    counts.anti_messages += lp->rollback.anti_messages;
    counts.gvt_rounds += lp->rounds.count;
    counts.renewed += lp->rollback.renewed;
    counts.longest_chain = MAX(counts.longest_chain, lp->execution.longest_chain);
    return counts;
}

struct lp_coverage lp_coverage(const struct lp *lp) {
    return lp->coverage;
}

struct lp_progress lp_progress(const struct lp *lp) {
    if (lp_is_alone(lp))
        return (struct lp_progress){lp->context.now, lp_counts_executed(lp_counts(lp)), lp->inherited.undone};
    return lp->rounds.progress;
}

struct time_account lp_time_account(const struct lp *lp) {
    struct time_account account =
        stopwatch_account(&lp->stopwatch, (double)lp_undone(lp) / (double)MAX(lp_transitions(lp), 1));
    account.exchanging = lp->channels.relay.round_seconds - lp->pacer.idle_polls;
    account.rounds = (double)lp->rounds.count;
    account.bottleneck = lp_is_alone(lp) ? account.seconds[SPENT_USEFUL] : lp->pacer.bottleneck;
    return account;
}

uint64_t lp_paths(const struct lp *lp) {
    return lp->routes.paths;
}

const struct blame *lp_blame(const struct lp *lp) {
    return &lp->rollback.blame;
}

const bytes *lp_abort_reason(const struct lp *lp) {
    return &lp->course.abort_reason;
}

bool lp_is_over_budget(const struct lp *lp) {
    return budget_is_exceeded(lp);
}

struct population *lp_population(struct lp *lp) {
    return &lp->population;
}

wd_context *lp_context(struct lp *lp) {
    return &lp->context;
}
