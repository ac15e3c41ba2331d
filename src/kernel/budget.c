#include "kernel/kernel.h"
#include "model/cursor.h"

enum { MEMORY_USERS = 6, USERS_NAMED = 3 };
/* With no speculation anywhere for this many rounds, memory that is still in use is the model's own. */
enum { ROUNDS_TO_STARVE = 8 };

struct memory_user {
    const char *name;
    size_t bytes;
};

static size_t speculation_bytes(const struct lp *lp) {
    return history_bytes(&lp->history) + lp->fallback.records.capacity + table_bytes(&lp->rollback.tombstones) +
           channels_bytes(&lp->channels) + sections_bytes(&lp->sections);
}

/* All but the last, which is the history. */
static void list_needs(const struct lp *lp, struct memory_user users[MEMORY_USERS - 1]) {
    const struct memory_user needs[MEMORY_USERS - 1] = {
        {"states", population_bytes(&lp->population) + lp->groups.memory.used},
        {"routes", lp->routes.memory.used},
        {"containers", lp->context.store.pool.used},
        {"pending events", lp->pending.messages.used + event_queue_bytes(&lp->pending.queue) +
                               lp->effects.messages.used + event_queue_bytes(&lp->effects.queue) +
                               lp->execution.deliveries.messages.capacity + bags_bytes(&lp->bags) +
                               latches_bytes(&lp->latches, &lp->bags) + VECTOR_BYTES(lp->cohort.addresses) +
                               stride_bytes(lp)},
        {"zero-time chains", chains_bytes(&lp->chains) + VECTOR_BYTES(lp->execution.chain)},
    };
    memcpy(users, needs, sizeof needs);
}

size_t lp_memory_needed(const struct lp *lp) {
    struct memory_user needs[MEMORY_USERS - 1];
    list_needs(lp, needs);
    size_t total = 0;
    for (size_t i = 0; i < LENGTH(needs); i++)
        total += needs[i].bytes;
    return total;
}

size_t lp_memory_in_use(const struct lp *lp) {
    return lp_memory_needed(lp) + speculation_bytes(lp);
}

size_t lp_model_bytes(const struct lp *lp) {
    return lp->population.size + lp->routes.memory.used + lp->context.store.pool.used + lp->pending.messages.used +
           event_queue_count(&lp->pending.queue) * sizeof(struct event);
}

bool budget_is_exceeded(const struct lp *lp) {
    return lp_memory_in_use(lp) > lp->options.memory_budget;
}

/* Gives back what is only kept for reuse. */
static void trim(struct lp *lp) {
    if (lp->pending.garbage > 0)
        pending_purge(lp);
    effects_purge(&lp->effects);
    sections_trim(lp);
    history_trim(&lp->history);
    bags_trim(&lp->bags);
    latches_trim(&lp->latches);
    stride_trim(&lp->stride);
    execution_trim(&lp->execution);
    rollback_trim(&lp->rollback);
}

static void abort_for_memory(struct lp *lp) {
    bytes reason = {0};
    budget_explain(&lp->context, 0, &reason);
    course_abort(&lp->course, &reason);
    bytes_free(&reason);
}

void budget_enforce_alone(struct lp *lp) {
    if (!budget_is_exceeded(lp))
        return;
    trim(lp);
    if (budget_is_exceeded(lp))
        abort_for_memory(lp);
}

void budget_enforce(struct lp *lp, const struct vote *total) {
    if (!(total->flags & VOTE_PRESSURE) || !budget_is_exceeded(lp)) {
        lp->budget.starved_rounds = 0;
        return;
    }
    lp_note(lp, MECHANISM_MEMORY_PRESSURE);
    rounds_retreat(lp);
    trim(lp);
    if (lp->throttle.byte_window > 0)
        lp->budget.starved_rounds = 0;
    else if (++lp->budget.starved_rounds == ROUNDS_TO_STARVE)
        abort_for_memory(lp);
}

static int compare_users(const void *a, const void *b) {
    return COMPARE(((const struct memory_user *)b)->bytes, ((const struct memory_user *)a)->bytes);
}

static void name_largest_containers(const struct lp *lp, bytes *text) {
    const struct atomic *largest = NULL;
    size_t most = 0;
    FOR_EACH_ATOMIC(atomic, &lp->population) {
        const size_t size = blocks_bytes(atomic->blocks);
        if (size > most) {
            largest = atomic;
            most = size;
        }
    }
    if (!largest)
        return;
    bytes_append_text(text, " (");
    bytes_append_size(text, (double)most);
    bytes_append_text(text, " in ");
    model_print_path(lp->options.model, largest->place, NULL, text);
    bytes_append_char(text, ')');
}

void budget_explain(wd_context *ctx, size_t wanted, bytes *text) {
    const struct lp *lp = lp_of(ctx);
    bytes_printf(text, "out of memory: rank %u needs ", lp->options.rank);
    bytes_append_size(text, (double)lp_memory_in_use(lp) + (double)wanted);
    bytes_append_text(text, " and its budget is ");
    bytes_append_size(text, (double)lp->options.memory_budget);
    struct memory_user users[MEMORY_USERS];
    list_needs(lp, users);
    users[MEMORY_USERS - 1] = (struct memory_user){"history", speculation_bytes(lp)};
    sort_items(users, MEMORY_USERS, sizeof *users, compare_users);
    for (size_t i = 0; i < USERS_NAMED; i++) {
        bytes_printf(text, "%s%s ", i == 0 ? ". The largest users are " : ", ", users[i].name);
        bytes_append_size(text, (double)users[i].bytes);
        if (strcmp(users[i].name, "containers") == 0 && lp->population.atomics)
            name_largest_containers(lp, text);
    }
    bytes_append_text(text, ". Raise --memory or use more ranks");
}
