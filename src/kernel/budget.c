/* Accounts for a rank's memory. */
#include "kernel/kernel.h"
#include "model/cursor.h"

enum { MEMORY_USERS = 6, USERS_NAMED = 3 };

struct memory_user {
    const char *name;
    size_t bytes;
};

static void list_users(const struct lp *lp, struct memory_user users[MEMORY_USERS]) {
    const struct memory_user all[MEMORY_USERS] = {
        {"states", population_bytes(&lp->population) + lp->groups.memory.used},
        {"routes", lp->routes.memory.used},
        {"containers", lp->context.store.pool.used},
        {"pending events",
         lp->messages.used + event_queue_bytes(&lp->queue) + event_queue_bytes(&lp->effects) + lp->deliveries.capacity},
        {"history",
         undo_log_bytes(&lp->log) + lp->journals.bytes + table_bytes(&lp->tombstones) + channels_bytes(&lp->channels)},
        {"zero-time chains", chains_bytes(&lp->chains) + VECTOR_BYTES(lp->chain)},
    };
    memcpy(users, all, sizeof all);
}

size_t lp_memory_in_use(const struct lp *lp) {
    struct memory_user users[MEMORY_USERS];
    list_users(lp, users);
    size_t total = 0;
    for (size_t i = 0; i < MEMORY_USERS; i++)
        total += users[i].bytes;
    return total;
}

void lp_trim_memory(struct lp *lp) {
    if (lp->garbage > 0)
        lp_purge(lp);
    undo_log_trim(&lp->log);
    journals_trim(&lp->journals, lp->log.floor);
    bytes_free(&lp->deliveries);
    if (lp->tombstones.count == 0)
        table_free(&lp->tombstones);
}

static int compare_users(const void *a, const void *b) {
    return COMPARE(((const struct memory_user *)b)->bytes, ((const struct memory_user *)a)->bytes);
}

static void name_largest_containers(const struct lp *lp, bytes *text) {
    const struct atomic *largest = NULL;
    size_t most = 0;
    FOR_EACH_ATOMIC(atomic, &lp->population) {
        const size_t size = blocks_bytes(atomic->blocks);
        largest = size > most ? atomic : largest;
        most = MAX(most, size);
    }
    if (!largest)
        return;
    bytes_append_text(text, " (");
    bytes_append_size(text, (double)most);
    bytes_append_text(text, " in ");
    model_print_path(lp->options.model, largest->place, NULL, text);
    bytes_append_char(text, ')');
}

void lp_explain_memory(wd_context *ctx, size_t wanted, bytes *text) {
    const struct lp *lp = lp_of(ctx);
    bytes_printf(text, "out of memory: rank %u needs ", lp->options.transport ? lp->options.transport->rank : 0);
    bytes_append_size(text, (double)lp_memory_in_use(lp) + (double)wanted);
    bytes_append_text(text, " and its budget is ");
    bytes_append_size(text, (double)lp->options.memory_budget);
    struct memory_user users[MEMORY_USERS];
    list_users(lp, users);
    sort_items(users, MEMORY_USERS, sizeof *users, compare_users);
    for (size_t i = 0; i < USERS_NAMED; i++) {
        bytes_printf(text, "%s%s ", i == 0 ? ". The largest users are " : ", ", users[i].name);
        bytes_append_size(text, (double)users[i].bytes);
        if (strcmp(users[i].name, "containers") == 0 && lp->population.atomics)
            name_largest_containers(lp, text);
    }
    bytes_append_text(text, ". Raise --memory or use more ranks");
}
