/* Takes a computation down each of its branches in turn, by running it again with the next set of choices. */
#pragma once

#include "base/memory.h"

struct wheel {
    uint32_t value, count;
};

/* Zero is at the first branch. */
struct odometer {
    VECTOR(struct wheel) wheels;
    size_t position;
};

/* The choice to make here, below `count`. */
static inline uint32_t odometer_read(struct odometer *odometer, uint32_t count) {
    if (count == 1)
        return 0;
    if (odometer->position == odometer->wheels.count)
        VECTOR_PUSH(odometer->wheels) = (struct wheel){0, count};
    const uint32_t value = odometer->wheels.items[odometer->position++].value;
    return MIN(value, count - 1);
}

/* False after the last branch, when it is back at the first. */
static inline bool odometer_advance(struct odometer *odometer) {
    odometer->position = 0;
    for (; odometer->wheels.count > 0; odometer->wheels.count--)
        if (++VECTOR_LAST(odometer->wheels).value < VECTOR_LAST(odometer->wheels).count)
            return true;
    return false;
}

static inline void odometer_reset(struct odometer *odometer) {
    odometer->position = odometer->wheels.count = 0;
}
