/* Turns what leaves the root into effects. Only the atomics with a path to its outputs pay for this: each gets a
 * behaviour of its own, whose output function puts a tap before the kernel's routing. */
#pragma once

#include "kernel/lp.h"

/* The data of an EFFECT_ROOT_OUTPUT, before the message's own. */
struct root_output {
    wd_time arrival;
    uint32_t port, slot;
};

/* The taps live in `memory`, which must outlast the logical process. */
void taps_attach(struct lp *lp, struct pool *memory);
