/* Converts between a model's ticks and a federation's logical time.
 *
 * The federation's time is taken as a row of steps, each a whole number of ticks. With integer time, step n is the
 * time n. With float time it is the instant so many time units from 0, and takes in the times that round to it. */
#pragma once

#include "federation/rti.h"
#include "warpdevs.h"

struct timeline {
    enum rti_clock clock;
    wd_time ticks_in_step;
    double ticks_in_unit;
};

/* It stands for all later time, and no message may have it. */
int64_t timeline_last_step(const struct timeline *timeline);
/* The first step that is not before the tick, or else the last. */
int64_t timeline_step_from(const struct timeline *timeline, wd_time tick);
/* WD_NEVER for the last. */
wd_time timeline_tick_of(const struct timeline *timeline, int64_t step);

/* The timestamp to send in a step. */
rti_time timeline_stamp(const struct timeline *timeline, int64_t step);
/* The latest timestamp that belongs to a step. */
rti_time timeline_end_of(const struct timeline *timeline, int64_t step);
/* The step that a timestamp belongs to, from 0 to the last. */
int64_t timeline_step_at(const struct timeline *timeline, rti_time time);
/* The lookahead that allows a message so many steps after the one whose end was requested. */
rti_time timeline_lookahead(const struct timeline *timeline, int64_t steps);
