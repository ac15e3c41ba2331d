/* Holds back what a transition shows to the outside, such as a line of the log, until it can no longer be undone. Rows
 * go to sections.h instead, if the logical process has a sink for them. */
#pragma once

#include "kernel/channels.h"
#include "kernel/event_queue.h"
#include "runtime/context.h"

struct lp;

struct effects {
    struct pool messages;
    size_t undone; /* of those in the queue */
    uint64_t made; /* ever, to be held here or as rows */
    struct event_queue queue;
};

/* The context's hook. */
void effects_emit(wd_context *ctx, enum effect_kind kind, const void *data, size_t size);
/* On the first rank, for an effect that another has committed. */
void effects_receive(struct effects *effects, const struct item *item, uint64_t order);
void effects_undo(struct effects *effects, struct message *effect);
/* The first rank gives the sink the effects before the bound. Any other sends them to the first. */
void effects_commit(struct lp *lp, const struct stamp *bound);
/* Drops those that were undone. */
void effects_purge(struct effects *effects);
/* Drops all. */
void effects_forget(struct effects *effects);
