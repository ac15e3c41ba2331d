#include "kernel/stopwatch.h"

#include "base/clock.h"

double time_account_total(const struct time_account *account) {
    double total = 0;
    for (enum spent kind = 0; kind < SPENT_KINDS; kind++)
        total += account->seconds[kind];
    return total;
}

void time_account_add(struct time_account *total, const struct time_account *part) {
    for (enum spent kind = 0; kind < SPENT_KINDS; kind++)
        total->seconds[kind] += part->seconds[kind];
    total->throttled += part->throttled;
    total->exchanging += part->exchanging;
    total->rounds += part->rounds;
    total->bottleneck += part->bottleneck;
}

double stopwatch_read(const struct stopwatch *stopwatch) {
    return stopwatch->transport ? stopwatch->transport->clock(stopwatch->transport) : clock_seconds();
}

void stopwatch_switch(struct stopwatch *stopwatch, enum doing next) {
    const double now = stopwatch_read(stopwatch);
    const double communicated = stopwatch->transport ? stopwatch->transport->seconds : 0;
    if (stopwatch->is_running) {
        /* Parcels are sent in the middle of other work. A poll that finds nothing to end a wait is part of the wait. */
        const double lap = now - stopwatch->now;
        const double sending = stopwatch->doing >= DOING_NOTHING ? 0 : MIN(communicated - stopwatch->communicated, lap);
        stopwatch->seconds[stopwatch->doing] += lap - sending;
        stopwatch->seconds[DOING_COMMUNICATION] += sending;
    }
    stopwatch->is_running = true;
    stopwatch->doing = next;
    stopwatch->now = now;
    stopwatch->communicated = communicated;
}

void stopwatch_stop(struct stopwatch *stopwatch) {
    stopwatch_switch(stopwatch, DOING_NOTHING);
    stopwatch->is_running = false;
}

double wasted_seconds(double executing, double rolling_back, double undone_share) {
    const double undoing = MIN(rolling_back, executing);
    return undoing + MIN(undone_share, 1) * (executing - undoing);
}

struct time_account stopwatch_account(const struct stopwatch *stopwatch, double undone_share) {
    const double *seconds = stopwatch->seconds;
    const double throttled = seconds[DOING_THROTTLED] + seconds[DOING_OUT_OF_ROOM];
    const double wasted = wasted_seconds(seconds[DOING_EXECUTION], stopwatch->rolling_back, undone_share);
    return (struct time_account){{[SPENT_USEFUL] = seconds[DOING_EXECUTION] - wasted,
                                  [SPENT_UNDONE] = wasted,
                                  [SPENT_COMMUNICATION] = seconds[DOING_COMMUNICATION],
                                  [SPENT_GVT] = seconds[DOING_GVT],
                                  [SPENT_IDLE] = seconds[DOING_NOTHING] + throttled},
                                 .throttled = throttled};
}
