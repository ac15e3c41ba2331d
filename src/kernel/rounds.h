/* A rank's part in the rounds of GVT: what it votes, and what it does with each total. */
#pragma once

#include "kernel/lp.h"
#include "time/stamp.h"

struct rounds {
    uint64_t count; /* that gave a GVT */
    struct lp_progress progress;
};

/* Starts the rank's part in the next round. */
void rounds_vote(struct lp *lp);
/* Takes in what has come, and passes the running round on. False if nothing had come. */
bool rounds_poll(struct lp *lp);
/* Rolls back all that can be, which frees the rank's log. Its anti-messages could lie below a GVT that is being
 * computed, so this is safe only between a round's end and the rank's next vote. */
void rounds_retreat(struct lp *lp);
