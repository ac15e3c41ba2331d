/* What causes a rollback: stragglers, cancellations and retreats.
 *
 * A message that is cancelled while it is still pending gets a tombstone, and is dropped when it comes up. One that was
 * already delivered is cancelled lazily: its record is only marked, and an anti-message waits in the queue at its
 * stamp. If the sender sends the same input again before that comes up, the receiver's work stands. */
#pragma once

#include "base/table.h"
#include "kernel/blame.h"
#include "kernel/event.h"

struct lp;

struct cancellation {
    struct stamp stamp;
    uint32_t receiver; /* an address */
    uint32_t sender, id;
};

struct rollback {
    struct table tombstones;
    VECTOR(struct cancellation) cancellations; /* within the rank, which the running rollback has yet to do */
    /* Events before this tick are saved even if they lie before the horizon. A firing's deliveries skip the queue, and
     * so may overtake an anti-message of their instant, which must then be able to undo them. */
    wd_time saves_until;
    wd_time anti_messages_until; /* the queue has none at this tick or later */
    uint64_t anti_messages, renewed;
    uint64_t rollbacks;
    struct blame blame;
};

/* For an input that lies before its receiver's last transition. False if it only renews a cancelled one. Otherwise that
 * receiver's later transitions are undone. */
bool rollback_admit(struct lp *lp, struct atomic *receiver, const struct message *input, const void *data);
/* Undoes the transition that has just been abandoned. */
void rollback_abandoned(struct lp *lp);
/* Undoes every unit's transitions from the stamp on. */
void rollback_retreat(struct lp *lp, struct stamp stamp);
/* Undoes the slice whose records start at this position in the log. It does not look at the older ones, which can be
 * very many. */
void rollback_rehearsal(struct lp *lp, uint64_t first_record);
/* Cancels a message that an undone transition sent to a place. */
void rollback_recall(struct lp *lp, struct stamp stamp, uint32_t sender, uint32_t id, uint32_t place);
/* For an anti-message from another rank. */
void rollback_cancel(struct lp *lp, struct cancellation cancellation);

/* These two are for a message or anti-message that leaves the queue. It is void if it was cancelled while it waited, or
 * if there is nothing left for it to undo; after that answer it must be dropped. */
bool rollback_is_void(struct lp *lp, const struct event *event);
/* Whether a pending input has been cancelled. After that answer it must be dropped. */
bool rollback_take_tombstone(struct lp *lp, wd_time tick, const struct message *input);
/* True if it is no input to deliver. */
bool rollback_absorb(struct lp *lp, const struct event *event);

/* False if neither of those two can apply. */
ALWAYS_INLINE bool rollback_concerns(const struct atomic *receiver) {
    return UNLIKELY(receiver->cancelled > 0);
}

/* Gives back what is only kept for reuse. */
void rollback_trim(struct rollback *rollback);
/* Drops the tombstones, for a queue that has been cleared. */
void rollback_forget(struct rollback *rollback);
void rollback_free(struct rollback *rollback);
