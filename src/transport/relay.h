/* Keeps the number of batches that a rank sends in a step small, however many ranks it talks to. A rank's number is
 * read as digits of up to four bits. A batch reaches its receiver one digit at a time, bundled with all others that go
 * the same way. Its route is fixed, which keeps each pair's batches in order.
 *
 * Ranks whose numbers differ in one bit are neighbours. So votes need no third rank, which might have ended already. */
#pragma once

#include "transport/transport.h"

/* NULL if the ranks are so few that all are neighbours. */
struct transport *relay_new(struct transport *carrier);
void relay_free(struct transport *transport);
/* Sends all that was given to it, and all that it has received for others. */
void relay_dispatch(struct transport *transport);
