/* An observer that turns what leaves the root into effects. It chooses only the atomics that have a path to the root's
 * outputs, so the others do not pay for it. */
#pragma once

#include "runtime/observer.h"

/* The data of an EFFECT_ROOT_OUTPUT, before the message's own. */
struct root_output {
    wd_time arrival;
    uint32_t port, slot;
};

struct taps;

struct taps *taps_new(const struct model *model);
void taps_free(struct taps *taps);
/* From an atomic that this rank has had to an output of the root, or WD_NEVER. */
wd_time taps_least_delay(const struct taps *taps);
/* NULL if the root has no outputs. */
struct observer *taps_observer(struct taps *taps);
