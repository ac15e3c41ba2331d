/* Times a model's transitions by looking at the running one now and then, which costs the event path nothing.
 * No look can tell an endless loop from a slow transition, so the watchdog never ends one for good: it has a
 * speculative one postponed, and any other one named. */
#pragma once

#include "runtime/context.h"

/* Times are seconds of processor time. Zero is ready for use. */
struct watchdog {
    /* What was running at the last look, if anything. Each transition changes its atomic's digest. */
    const struct atomic *atomic;
    wd_time now;
    uint64_t digest;
    double first_seen, age;
    double age_when_named;
    double longest; /* the age of the slowest transition that lately came to its end */
};

enum verdict {
    VERDICT_LET_RUN,
    VERDICT_POSTPONE,
    VERDICT_NAME, /* tell the user of it */
};

/* `clock` is the processor time that the simulation has taken. */
enum verdict watchdog_look(struct watchdog *watchdog, const wd_context *ctx, double clock);
/* The running transition was abandoned, so its age says nothing of how long a sound one takes. */
void watchdog_forget(struct watchdog *watchdog);
