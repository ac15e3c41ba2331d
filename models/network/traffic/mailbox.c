/* A receive waits in the queue of its envelope. A message waits in the queue of every envelope that could ask for it,
 * so that no match needs a search. A message that was taken leaves those other queues once it comes to their front. */
#include "network/traffic/schedule.h"

#include <assert.h>

struct posting {
    uint64_t order;
    uint64_t task;
};

static uint64_t key_of(struct envelope envelope, enum wildcard wildcard) {
    return (uint64_t)(wildcard & WILD_SOURCE ? ANY_SOURCE : envelope.source) << 32 |
           (wildcard & WILD_TAG ? ANY_TAG : envelope.tag);
}

static bool is_in_use(const struct schedule *schedule, enum wildcard wildcard) {
    return wildcard == NO_WILDCARD || schedule->wildcards & 1U << wildcard;
}

static void push(wd_context *ctx, wd_map *queues, uint64_t key, struct posting posting) {
    wd_fifo_push(ctx, wd_map_edit(ctx, queues, key, sizeof(wd_fifo)), &posting, sizeof posting);
}

/* False if the queue is empty. */
static bool peek(wd_context *ctx, const wd_map *queues, uint64_t key, struct posting *first) {
    const wd_fifo *queue = wd_map_find(ctx, queues, key);
    if (queue)
        *first = *(const struct posting *)wd_fifo_at(ctx, queue, 0);
    return queue != NULL;
}

static void pop(wd_context *ctx, wd_map *queues, uint64_t key) {
    wd_fifo *queue = wd_map_edit(ctx, queues, key, sizeof *queue);
    wd_fifo_pop(ctx, queue);
    if (queue->count == 0) {
        wd_fifo_clear(ctx, queue);
        wd_map_remove(ctx, queues, key);
    }
}

/* Messages with the same envelope are taken in order, so the front of their own queue tells which are gone. */
static bool is_taken(wd_context *ctx, const wd_map *messages, const struct schedule *schedule, struct posting message) {
    struct posting first;
    return !peek(ctx, messages, key_of(schedule->tasks[message.task].envelope, NO_WILDCARD), &first) ||
           first.order > message.order;
}

static void take(wd_context *ctx, wd_map *messages, const struct schedule *schedule, struct posting message) {
    assert(!is_taken(ctx, messages, schedule, message));
    const struct envelope envelope = schedule->tasks[message.task].envelope;
    pop(ctx, messages, key_of(envelope, NO_WILDCARD));
    for (enum wildcard wildcard = WILD_TAG; wildcard < WILDCARD_COUNT; wildcard++) {
        const uint64_t key = key_of(envelope, wildcard);
        struct posting first;
        while (is_in_use(schedule, wildcard) && peek(ctx, messages, key, &first) &&
               is_taken(ctx, messages, schedule, first))
            pop(ctx, messages, key);
    }
}

bool mailbox_receive(wd_context *ctx, struct mailbox *mailbox, const struct schedule *schedule, uint32_t receive) {
    const uint64_t key = key_of(schedule->tasks[receive].envelope, NO_WILDCARD);
    struct posting message;
    if (peek(ctx, &mailbox->messages, key, &message)) {
        take(ctx, &mailbox->messages, schedule, message);
        return true;
    }
    push(ctx, &mailbox->receives, key, (struct posting){mailbox->postings++, receive});
    mailbox->unmatched++;
    return false;
}

bool mailbox_deliver(wd_context *ctx, struct mailbox *mailbox, const struct schedule *schedule, uint32_t message,
                     uint32_t *receive) {
    const struct envelope envelope = schedule->tasks[message].envelope;
    assert(wildcard_of(envelope) == NO_WILDCARD);
    struct posting earliest = {.order = UINT64_MAX};
    for (enum wildcard wildcard = NO_WILDCARD; wildcard < WILDCARD_COUNT; wildcard++) {
        struct posting first;
        if (is_in_use(schedule, wildcard) && peek(ctx, &mailbox->receives, key_of(envelope, wildcard), &first) &&
            first.order < earliest.order)
            earliest = first;
    }
    if (earliest.order != UINT64_MAX) {
        *receive = (uint32_t)earliest.task;
        pop(ctx, &mailbox->receives, key_of(schedule->tasks[*receive].envelope, NO_WILDCARD));
        mailbox->unmatched--;
        return true;
    }
    const struct posting posting = {mailbox->postings++, message};
    for (enum wildcard wildcard = NO_WILDCARD; wildcard < WILDCARD_COUNT; wildcard++)
        if (is_in_use(schedule, wildcard))
            push(ctx, &mailbox->messages, key_of(envelope, wildcard), posting);
    return false;
}
