/* What causes a rollback: stragglers, cancellations and retreats.
 *
 * Cancellation is lazy. An input that was already delivered is only marked, and an anti-message waits in the queue at
 * its stamp. If the sender sends the same input again before that comes up, the receiver's work stands. */
#pragma once

#include "kernel/history.h"

/* For an input that lies before its receiver's last transition. False if it only renews a cancelled one. Otherwise that
 * receiver's later transitions are undone. */
bool rollback_admit(struct lp *lp, struct atomic *receiver, const struct message *input, const void *data);
/* Undoes every unit's transitions from the stamp on. */
void rollback_retreat(struct lp *lp, struct stamp stamp);
/* For an anti-message from another rank. */
void rollback_cancel(struct lp *lp, struct cancellation cancellation);

/* These two are for a message or anti-message that leaves the queue. It is void if it was cancelled while it waited, or
 * if there is nothing left for it to undo; after that answer it must be dropped. */
bool rollback_is_void(struct lp *lp, const struct event *event);
/* True if it is no input to deliver. */
bool rollback_absorb(struct lp *lp, const struct event *event);

/* False if neither of those two can apply. */
ALWAYS_INLINE bool rollback_concerns(const struct atomic *receiver) {
    return UNLIKELY(receiver->cancelled > 0);
}
