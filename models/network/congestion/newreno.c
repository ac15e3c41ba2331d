/* RFC 5681: add a segment each round trip, and halve on congestion. */
#include "network/tcp/congestion.h"

static double halve(void *state, const struct window *window, enum congestion_signal signal) {
    return window->size / 2;
}

const struct congestion_control newreno_control = {.about.name = "newreno", .grow = grow_additively, .reduce = halve};
