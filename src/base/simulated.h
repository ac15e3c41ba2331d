#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

/* SimGrid's smpicc includes its own header in every file. All ranks then share one process, and the clock is that of
 * the simulated cluster. */
#ifdef SMPI_HELPERS_H
#define IS_SIMULATED true
#else
#define IS_SIMULATED false
#endif

/* Lets time pass on a simulated host. */
static inline void simulated_wait(double seconds) {
    const struct timespec span = {(time_t)seconds, (long)(1e9 * (seconds - (double)(time_t)seconds))};
    if (IS_SIMULATED && seconds > 0)
        (void)nanosleep(&span, NULL);
}

/* For scripts/forecast --cost, which has SimGrid ignore how long the code takes on this machine. */
static inline void simulated_charge(uint64_t transitions) {
    const char *seconds = IS_SIMULATED ? getenv("WARPDEVS_TRANSITION_SECONDS") : NULL;
    if (seconds)
        simulated_wait((double)transitions * strtod(seconds, NULL));
}
