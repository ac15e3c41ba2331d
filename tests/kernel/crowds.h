#pragma once

#include <warpdevs.h>

/* Parallel atomics that hear many others at once. The seed draws a lattice with latches, layers in which each atomic
 * speaks to all of the next, or both. */
extern const wd_model crowds_model;
