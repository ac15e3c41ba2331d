/* Creates and destroys a logical process, and answers questions about it. */
#include "kernel/kernel.h"
#include "runtime/transition.h"

/* A model is refused at once if its paths would not fit even at this size. */
enum { LEAST_BYTES_FOR_A_PATH = 24 };

static bool populate(struct lp *lp, bytes *problem, bool *is_bad_input) {
    const struct lp_options *options = &lp->options;
    const size_t budget = options->memory_budget;
    population_plan(&lp->population, options->model, options->owners,
                    options->transport ? options->transport->rank : 0);
    const size_t states = population_bytes(&lp->population);
    const double paths = options->model->root->paths * LEAST_BYTES_FOR_A_PATH * (double)lp->population.count /
                         MAX(options->model->root->atomics, 1);
    if (lp->population.size > MAX_POPULATION_BYTES) {
        bytes_append_text(problem, "the states of one rank's atomics may take 32 GiB at most; use more ranks");
        return false;
    }
    if ((double)states + paths > (double)budget) {
        lp->routes.memory.used = (size_t)paths;
        lp_explain_memory(&lp->context, 0, problem);
        return false;
    }
    population_fill(&lp->population);
    journals_init(&lp->journals, states, budget);
    select_groups_build(&lp->groups, &lp->population);
    if (!routes_build(&lp->routes, &lp->population, budget - states, problem)) {
        *is_bad_input = problem->count > 0;
        if (!*is_bad_input)
            lp_explain_memory(&lp->context, 0, problem);
        return false;
    }
    lp->context.store.budget = budget - states - lp->routes.memory.used;
    return true;
}

struct lp *lp_new(const struct lp_options *options, bytes *problem, bool *is_bad_input) {
    struct lp *lp = allocate_zeroed(1, sizeof *lp);
    lp->options = *options;
    context_init(&lp->context, options->model, options->observers);
    lp->context.emit = lp_emit;
    lp->context.stop = lp_stop;
    lp->context.explain_memory = lp_explain_memory;
    chains_init(&lp->chains);
    event_queue_init(&lp->queue, &lp->chains);
    event_queue_init(&lp->effects, &lp->chains);
    undo_log_init(&lp->log);
    throttle_init(&lp->throttle, &lp->chains, options->memory_budget);
    lp->deep_chain = MAX(chain_deep_length(options->max_chain), 1);
    VECTOR_PUSH(lp->chain) = (struct chain_step){UINT32_MAX, 0};
    lp->halted_by = OBSTACLE_EVENT;
    /* Initialisation happens at the start of tick 0, even in a run that ends there. */
    lp->limit = lp->until = (struct stamp){options->model->until, options->model->until == 0 ? ORDER_FIRING : 0};
    if (options->transport) {
        lp->stopwatch.transport = options->transport;
        channels_init(&lp->channels, options->transport, &lp->mattern, &lp->chains);
        mattern_init(&lp->mattern, &lp->chains,
                     (struct reduction){options->transport->rank, options->transport->ranks, channels_post_ballot,
                                        &lp->channels});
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
    lp_schedule(lp, unit, -1);
}

static NEVER_INLINE void initialise_atomics(struct lp *lp) {
    FOR_EACH_ATOMIC(atomic, &lp->population) {
        lp->order = order_delayed(atomic->place);
        transition_init(&lp->context, atomic);
        lp_schedule_first(lp, atomic, 0, 0);
    }
}

void lp_initialise(struct lp *lp) {
    if (setjmp(lp->context.escape))
        lp_halt(lp, OBSTACLE_ERROR, stamp_after(lp_stamp(lp)));
    else
        initialise_atomics(lp);
    lp->context.phase = PHASE_NONE;
    lp->throttle.committed_bytes = lp_bytes_spent(lp);
}

void lp_free(struct lp *lp) {
    if (!lp)
        return;
    context_free(&lp->context);
    bytes_free(&lp->deliveries);
    bytes_free(&lp->state_before);
    free(lp->chain.items);
    population_free(&lp->population);
    routes_free(&lp->routes);
    select_groups_free(&lp->groups);
    pool_free(&lp->messages);
    chains_free(&lp->chains);
    free(lp->log.items);
    journals_free(&lp->journals);
    table_free(&lp->tombstones);
    free(lp->cancellations.items);
    free(lp->halts.items);
    throttle_free(&lp->throttle);
    channels_free(&lp->channels);
    bytes_free(&lp->abort_reason);
    event_queue_free(&lp->queue);
    event_queue_free(&lp->effects);
    free(lp);
}

struct lp_counts lp_counts(const struct lp *lp) {
    return lp->counts;
}

struct lp_progress lp_progress(const struct lp *lp) {
    return lp->progress;
}

struct time_account lp_time_account(const struct lp *lp, struct run_time time) {
    return stopwatch_account(&lp->stopwatch, time, (double)lp->counts.undone / (double)MAX(lp_transitions(lp), 1));
}

const struct blame *lp_blame(const struct lp *lp) {
    return &lp->blame;
}

enum ended lp_ended(struct lp *lp) {
    if (lp->halted_by != OBSTACLE_EVENT)
        return lp->halted_by == OBSTACLE_STOP ? ENDED_STOPPED : ENDED_FAILED;
    if (lp_is_paused(lp))
        return ENDED_CHECKPOINT;
    /* A purge costs a pass over the queue, and mostly the first event settles the question. */
    const struct event *first = event_queue_first(&lp->queue);
    if (first && !event_is_firing(first) &&
        population_at(&lp->population, event_message(first)->receiver)->cancelled == 0)
        return ENDED_UNTIL;
    if (first && event_is_firing(first) && event_unit(first)->progress.next != WD_NEVER)
        return ENDED_UNTIL;
    lp_purge(lp);
    return event_queue_count(&lp->queue) > 0 ? ENDED_UNTIL : ENDED_PASSIVE;
}

const bytes *lp_abort_reason(const struct lp *lp) {
    return &lp->abort_reason;
}

struct population *lp_population(struct lp *lp) {
    return &lp->population;
}

wd_context *lp_context(struct lp *lp) {
    return &lp->context;
}
