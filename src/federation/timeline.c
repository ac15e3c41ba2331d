#include "federation/timeline.h"

#include "base/compiler.h"

#include <float.h>
#include <math.h>

_Static_assert(LDBL_MANT_DIG >= 63, "rti_time must hold every 64-bit count");

int64_t timeline_last_step(const struct timeline *timeline) {
    /* Up to here a double tells eighths of a step apart, which leaves room for its rounding. */
    static const int64_t last_float_step = INT64_C(1) << 48;
    /* The RTI adds lookaheads to this, and must not overflow. */
    static const int64_t last_integer_step = INT64_C(1) << 62;
    const int64_t last = timeline->clock == RTI_FLOAT_TIME ? last_float_step : last_integer_step;
    return MIN(last, (WD_NEVER - 1) / timeline->ticks_in_step);
}

int64_t timeline_step_from(const struct timeline *timeline, wd_time tick) {
    const int64_t step = tick / timeline->ticks_in_step + (tick % timeline->ticks_in_step != 0);
    return MIN(step, timeline_last_step(timeline));
}

wd_time timeline_tick_of(const struct timeline *timeline, int64_t step) {
    return step >= timeline_last_step(timeline) ? WD_NEVER : step * timeline->ticks_in_step;
}

static double units_of(const struct timeline *timeline, double steps) {
    return steps * (double)timeline->ticks_in_step / timeline->ticks_in_unit;
}

rti_time timeline_stamp(const struct timeline *timeline, int64_t step) {
    return timeline->clock == RTI_FLOAT_TIME ? units_of(timeline, (double)step) : (rti_time)step;
}

rti_time timeline_end_of(const struct timeline *timeline, int64_t step) {
    return timeline->clock == RTI_FLOAT_TIME ? units_of(timeline, (double)step + 0.5) : (rti_time)step;
}

int64_t timeline_step_at(const struct timeline *timeline, rti_time time) {
    const int64_t last = timeline_last_step(timeline);
    if (!(time < timeline_stamp(timeline, last)))
        return last;
    if (time <= 0)
        return 0;
    if (timeline->clock == RTI_INTEGER_TIME)
        return (int64_t)time;
    /* The estimate can be one off. It must agree with the ends that are requested, to the last bit. */
    int64_t step = llround((double)time / units_of(timeline, 1));
    while (time > timeline_end_of(timeline, step))
        step++;
    while (time <= timeline_end_of(timeline, step - 1))
        step--;
    return MIN(step, last);
}

rti_time timeline_lookahead(const struct timeline *timeline, int64_t steps) {
    return timeline->clock == RTI_FLOAT_TIME ? units_of(timeline, (double)steps - 0.75) : (rti_time)steps;
}
