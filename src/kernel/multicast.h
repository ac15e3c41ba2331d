/* An output with no delay for many atomics of another rank waits in that rank's queue as one event. The event is the
 * message for the first receiver, followed by the list of the others. When it comes up, all become deliveries, as if
 * the firing had been the rank's own. */
#pragma once

#include "kernel/channels.h"

struct lp;

struct message *multicast_new(struct pool *pool, const struct message *first, const void *body,
                              const struct further_receivers *others);
void multicast_free(struct pool *pool, struct message *multicast);

/* For one that has left the queue: makes deliveries of the inputs that have not been cancelled, and frees it. */
void multicast_unpack(struct lp *lp, const struct event *event);
/* For one whose first input has proved void. Anti-messages come in reverse order, so the others are too. */
void multicast_drop_others(struct lp *lp, const struct event *event);
