/* RFC 8257: cut the window in proportion to the share of segments that are marked. */
#include "network/tcp/congestion.h"

static const double GAIN = 1.0 / 16;

struct dctcp {
    double unmarked;            /* 1 - alpha, so that alpha starts at 1 */
    uint32_t delivered, marked; /* in this round trip */
};

_Static_assert(sizeof(struct dctcp) <= CONGESTION_STATE_SIZE, "the state must fit");

static void observe(void *state, struct window *window, const struct acknowledgement *ack) {
    struct dctcp *dctcp = state;
    dctcp->delivered += ack->delivered;
    dctcp->marked += ack->marked ? ack->delivered : 0;
    if (ack->ends_round && dctcp->delivered > 0) {
        const double unmarked = 1 - (double)dctcp->marked / dctcp->delivered;
        *dctcp = (struct dctcp){.unmarked = (1 - GAIN) * dctcp->unmarked + GAIN * unmarked};
    }
}

static double reduce(void *state, const struct window *window, enum congestion_signal signal) {
    const double alpha = signal == SIGNAL_MARK ? 1 - ((const struct dctcp *)state)->unmarked : 1;
    return window->size * (1 - alpha / 2);
}

const struct congestion_control dctcp_control = {
    .needs_ecn = true, .observe = observe, .grow = grow_additively, .reduce = reduce};
