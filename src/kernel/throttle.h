/* Measures a rank's lead over GVT, and tunes how long it may be. */
#pragma once

#include "time/stamp.h"

/* Totals since the start. */
struct effort {
    uint64_t advanced;   /* speculative transitions past the frontier */
    uint64_t speculated; /* those, and the ones behind it */
    uint64_t bytes;      /* logged, sent or emitted */
};

/* The work up to some moment. */
struct segment {
    struct stamp end; /* the frontier then */
    uint64_t log_end;
    struct effort effort;
};

struct throttle {
    const struct chains *chains;
    struct stamp frontier; /* all that was executed lies before it */
    struct effort effort;
    struct segment settled;   /* the last that cannot be undone */
    uint64_t committed_bytes; /* effects and messages take memory until GVT has passed their cause */
    VECTOR(struct segment) segments;
    size_t first_uncommitted, first_unsettled;

    uint64_t window; /* of advanced transitions */
    uint64_t byte_window, widest_byte_window;
    bool window_was_full;
    uint64_t tuned_transitions, tuned_undone;
};

void throttle_init(struct throttle *throttle, const struct chains *chains, size_t memory_budget);
void throttle_free(struct throttle *throttle);

/* How many more speculative transitions may run, behind the frontier or past it. */
uint64_t throttle_allowance(struct throttle *throttle, bool advancing);

/* The total of `effort.bytes` at which the rank must wait. */
static inline uint64_t throttle_byte_limit(const struct throttle *throttle) {
    return throttle->committed_bytes + throttle->byte_window;
}

/* Ends a segment, after `effort` and `frontier` have moved. */
void throttle_mark(struct throttle *throttle, uint64_t log_end);
/* Nothing before `safe` can be undone. */
void throttle_commit(struct throttle *throttle, const struct stamp *gvt, const struct stamp *safe);
/* The rank has rolled back all that it could, and the rest lies before `frontier` or is safe. */
void throttle_restart(struct throttle *throttle, struct stamp frontier, uint64_t log_end);
/* From all ranks' totals. */
void throttle_tune(struct throttle *throttle, uint64_t transitions, uint64_t undone, uint32_t ranks, bool pressure);
