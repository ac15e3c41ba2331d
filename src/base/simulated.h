/* What a build for SimGrid adds: charges of simulated time for work that SimGrid does not see. A charge never changes
 * what the code does. */
#pragma once

#include "base/clock.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

/* SimGrid's smpicc includes its own header in every file. All ranks then share one process, and the clock is that of
 * the simulated cluster. */
#ifdef SMPI_HELPERS_H
#include <simgrid/engine.h>
#define IS_SIMULATED true
#else
#define IS_SIMULATED false
#endif

/* In seconds. scripts/forecast sets them, and all are 0 in a real run. */
struct simulated_costs {
    double transition, saving; /* for each transition, and further for each that is saved or undone */
    double message;            /* for each message or anti-message between ranks, half at each end */
    double wake;               /* for receiving a parcel that was waited for; SimGrid charges only polls */
    double network;            /* further for sending or receiving a parcel between nodes */
    double move;               /* for each atomic that a rank builds anew in a move, and for as much other work */
    double mapping;            /* for each atomic and path of couplings, to partition them during the run */
};

static inline double simulated_cost(const char *variable) {
    const char *seconds = IS_SIMULATED ? getenv(variable) : NULL;
    return seconds ? strtod(seconds, NULL) : 0;
}

static inline struct simulated_costs simulated_costs(void) {
    return (struct simulated_costs){
        simulated_cost("WARPDEVS_TRANSITION_SECONDS"), simulated_cost("WARPDEVS_SAVING_SECONDS"),
        simulated_cost("WARPDEVS_MESSAGE_SECONDS"),    simulated_cost("WARPDEVS_WAKE_SECONDS"),
        simulated_cost("WARPDEVS_NETWORK_SECONDS"),    simulated_cost("WARPDEVS_MOVE_SECONDS"),
        simulated_cost("WARPDEVS_MAPPING_SECONDS")};
}

/* The same as clock_seconds. SimGrid times the code before each call of that, which takes most of a forecast's wall
 * time, and with a fixed cost for transitions it has no use for the result. */
static inline double simulated_or_real_seconds(const struct simulated_costs *costs) {
#ifdef SMPI_HELPERS_H
    if (costs->transition > 0)
        return simgrid_get_clock();
#endif
    return clock_seconds();
}

/* Lets time pass on a simulated host. */
static inline void simulated_charge(double seconds) {
    const struct timespec span = {(time_t)seconds, (long)(0.5 + 1e9 * (seconds - (double)(time_t)seconds))};
    if (IS_SIMULATED && seconds > 0)
        (void)nanosleep(&span, NULL);
}
