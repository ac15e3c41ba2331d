/* The interface of a congestion control. A file congestion/NAME.c that defines
 * `const struct congestion_control NAME_control` becomes tcp=NAME, and extend.h adds one from outside. Windows are in
 * segments and times in seconds. */
#pragma once

#include "network/algorithm.h"

enum { CONGESTION_STATE_SIZE = 64 };

struct window {
    double size;
    double threshold; /* slow start ends here */
};

struct acknowledgement {
    const void *parameters; /* the control's own */
    double now;
    double rtt; /* 0 if this one gives no sample */
    double smoothed_rtt;
    uint32_t delivered; /* segments that it is the first to acknowledge, selectively or not */
    bool marked;        /* it echoes an ECN mark */
    bool ends_round;    /* true once a round trip */
    bool window_used;   /* the window was full while this data was in flight; if not, the host's port set the pace */
};

enum congestion_signal { SIGNAL_MARK, SIGNAL_LOSS, SIGNAL_TIMEOUT };

/* `state` is CONGESTION_STATE_SIZE bytes for each flow, zero at first, and holds no pointers. */
struct congestion_control {
    struct algorithm about; /* one in congestion/ needs no name */
    /* Queues mark by default, and the cut for a mark does not cover a loss in the same window. */
    bool needs_ecn;
    /* Optional: sees every acknowledgement first. */
    void (*observe)(void *state, struct window *window, const struct acknowledgement *ack);
    /* Congestion avoidance: not called in slow start, in the round trip after a cut, or unless `window_used`. */
    void (*grow)(void *state, struct window *window, const struct acknowledgement *ack);
    /* Returns the new threshold. The window becomes that, or 1 after a timeout. */
    double (*reduce)(void *state, const struct window *window, enum congestion_signal signal);
};

/* Those of this build, in the same order. The names end with NULL. */
extern const char *const congestion_names[];
extern const struct congestion_control *const congestion_controls[];

/* One segment a round trip. */
static inline void grow_additively(void *state, struct window *window, const struct acknowledgement *ack) {
    (void)state;
    window->size += ack->delivered / window->size;
}
