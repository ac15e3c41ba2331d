/* Finds out where a rank's time goes, for the pacer and for the run's summary. */
#pragma once

#include "base/memory.h"
#include "transport/transport.h"

enum spent { SPENT_USEFUL, SPENT_UNDONE, SPENT_COMMUNICATION, SPENT_GVT, SPENT_IDLE, SPENT_KINDS };

struct time_account {
    double seconds[SPENT_KINDS];
    double throttled;  /* the part of the idle time in which the rank had events, but was too far ahead of GVT */
    double exchanging; /* the part of the communication that rounds cost, however few messages they carry */
    double rounds;
    /* How long the run would take if nothing but the busiest rank of each moment counted. All ranks have the same. */
    double bottleneck;
};

double time_account_total(const struct time_account *account);
void time_account_add(struct time_account *total, const struct time_account *part);

/* What a rank is doing. Whether executing was useful is only known later. */
enum doing {
    DOING_EXECUTION,
    DOING_COMMUNICATION,
    DOING_GVT,
    DOING_NOTHING,     /* it has no event that it could execute */
    DOING_THROTTLED,   /* it has, but its window is full */
    DOING_OUT_OF_ROOM, /* it has, but its lead takes too much memory */
    DOING_KINDS,
};

struct stopwatch {
    struct transport *transport;
    bool is_running;
    enum doing doing;
    double now, communicated; /* the clock and the transport's time at the last switch */
    double seconds[DOING_KINDS];
    double rolling_back; /* an estimate; mostly a part of the execution */
};

double stopwatch_read(const struct stopwatch *stopwatch);
/* Adds the time since the last switch to what the rank was doing. Starts the watch if need be. */
void stopwatch_switch(struct stopwatch *stopwatch, enum doing next);
/* The time until the next switch is not the run's. */
void stopwatch_stop(struct stopwatch *stopwatch);

/* The time since the last switch turns out to have gone to something else. */
static inline void stopwatch_rename(struct stopwatch *stopwatch, enum doing doing) {
    stopwatch->doing = doing;
}

static inline void stopwatch_note_rollback(struct stopwatch *stopwatch, double seconds) {
    stopwatch->rolling_back += seconds;
}

/* The part of some time in execution that was not useful. `undone_share` is of the transitions executed in it. */
double wasted_seconds(double executing, double rolling_back, double undone_share);
struct time_account stopwatch_account(const struct stopwatch *stopwatch, double undone_share);
