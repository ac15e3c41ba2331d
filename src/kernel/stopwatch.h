/* Finds out where a rank's time goes. It times the parts of only a sample of the steps, as a step can be so short that
 * doing so in each would slow the run. */
#pragma once

#include "base/clock.h"
#include "base/memory.h"
#include "transport/transport.h"

enum spent { SPENT_USEFUL, SPENT_UNDONE, SPENT_COMMUNICATION, SPENT_GVT, SPENT_IDLE, SPENT_KINDS };

struct time_account {
    double seconds[SPENT_KINDS];
};

/* `busy` is the time of the steps that found something to do. */
struct run_time {
    double seconds, busy;
};

struct stopwatch {
    const struct transport *transport;
    uint64_t steps;
    uint32_t weight; /* how many steps this one stands for; 0 if it is not timed */
    enum spent current;
    double since, communicated;
    struct time_account step, total; /* here SPENT_USEFUL is all execution, undone or not */
};

void stopwatch_begin_step(struct stopwatch *stopwatch);
void stopwatch_lap(struct stopwatch *stopwatch);
void stopwatch_end_step(struct stopwatch *stopwatch, bool was_busy);
/* Divides the busy time as that of the sample was divided. `undone_share` is of the transitions executed. */
struct time_account stopwatch_account(const struct stopwatch *stopwatch, struct run_time time, double undone_share);

/* scripts/explanation-cost compares a build that has this defined with one that does not. */
static inline uint32_t stopwatch_weight(const struct stopwatch *stopwatch) {
#ifdef WD_WITHOUT_EXPLANATION
    return 0;
#else
    return stopwatch->weight;
#endif
}

/* Returns what the time went to until now. */
static inline enum spent stopwatch_switch(struct stopwatch *stopwatch, enum spent next) {
    const enum spent former = stopwatch->current;
    if (stopwatch_weight(stopwatch) > 0) {
        stopwatch_lap(stopwatch);
        stopwatch->current = next;
    }
    return former;
}
