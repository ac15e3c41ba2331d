/* Decides whether a federate *overlaps*: it then asks for half a lookahead at a time, and simulates the half before
 * while the grant is on its way. That takes twice the grants, but hides their delay.
 *
 * With long windows that always pays. With short ones it does only if the partners are about as fast, and the RTI has a
 * core to itself. No federate can see that, so it tries both ways now and then, and keeps the faster. It gains only if
 * its partners overlap too, so the trials fall on fixed stretches of simulated time, which all federates pass together.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A lookahead that is simulated in less is nothing beside its grant. */
#define SHORT_LOOKAHEAD_SECONDS 50e-6

/* What a stretch of simulated time has taken. */
struct federate_effort {
    double seconds; /* in all */
    double simulating, waiting;
    uint64_t transitions;
};

/* It starts as zeros. */
struct overlap {
    bool is_on;
    double lookahead_seconds; /* a running mean of what one lookahead takes to simulate */
    double waiting_seconds;   /* and of the wait for its grants */

    uint64_t lap; /* a few lookaheads; this is the present one's number */
    struct federate_effort in_lap;
    struct federate_effort best[2]; /* of the last trial's laps, without overlap and with it */
    bool has_won;
};

/* After a window in which something happened. `lookaheads` is how many of those lie before its end. */
void overlap_note_window(struct overlap *overlap, uint64_t lookaheads, struct federate_effort effort);
