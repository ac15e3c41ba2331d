/* Measures a rank's lead over GVT, in transitions and in bytes, and says how much further it may go.
 *
 * The frontier is the furthest stamp that the rank has executed. Work past it is a new risk, and counts against the
 * window. Work behind it repairs a rollback, and must mostly go ahead, or the rank would hold back GVT. */
#pragma once

#include "time/stamp.h"

/* Totals since the start. */
struct effort {
    uint64_t advanced;   /* speculative transitions past the frontier */
    uint64_t speculated; /* those, and the ones behind it */
    uint64_t bytes;      /* logged, sent or emitted */
};

/* The work up to some moment. Once GVT has passed its end, all that work is final. */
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

    uint64_t caught_up_before_round; /* speculative transitions behind the frontier */
    uint64_t byte_window, widest_byte_window;
};

void throttle_init(struct throttle *throttle, const struct chains *chains, size_t population_bytes,
                   size_t memory_budget);
void throttle_free(struct throttle *throttle);
/* The memory that was spent so far, on initialising or restoring atomics, is no lead. */
void throttle_begin(struct throttle *throttle, uint64_t bytes_spent);

/* How many speculative transitions the next slice may have, behind the frontier or past it. */
uint64_t throttle_allowance(const struct throttle *throttle, uint64_t window, bool is_advancing);

/* The total of `effort.bytes` at which the rank must wait. Half the byte window is kept for catching up, since a rank
 * that has no room for that must undo all its lead. */
static inline uint64_t throttle_byte_limit(const struct throttle *throttle, bool is_advancing) {
    return throttle->committed_bytes + (is_advancing ? throttle->byte_window / 2 : throttle->byte_window);
}

/* Whether the frontier has been left behind by the work that matters. An idle rank may have run a timeout far in the
 * future, and then no later work could be freed, or would count against the window. It takes `least`
 * transitions at the least. */
bool throttle_is_stale(const struct throttle *throttle, uint64_t least);

/* After a slice that executed something up to `end`. */
void throttle_note_slice(struct throttle *throttle, uint64_t speculated, bool was_advancing, uint64_t bytes_spent,
                         struct stamp end);
/* Ends a segment, after a slice. */
void throttle_mark(struct throttle *throttle, uint64_t log_end);
/* After each round. Nothing before `safe` can be undone. */
void throttle_commit(struct throttle *throttle, const struct stamp *gvt, const struct stamp *safe);
/* The rank has rolled back, and the rest of its work lies before `frontier`. That no longer counts as a lead. */
void throttle_restart(struct throttle *throttle, struct stamp frontier, uint64_t log_end);
/* After each round. All ranks shorten their lead if any is short of memory, since it may be holding their messages. */
void throttle_follow_pressure(struct throttle *throttle, bool is_any_rank_over_budget);
