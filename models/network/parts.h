/* The link, the switch and the two ends of TCP as atomics of their own, to wire by hand in a model file or in C.
 * Each takes a `struct settings`. The `network` model runs the same code, fused into one atomic for each node. */
#pragma once

#include <warpdevs.h>

extern const wd_atomic link_part, switch_part, sender_part, receiver_part;
