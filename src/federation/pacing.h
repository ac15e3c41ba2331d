/* Decides how far a federate simulates and what time it requests. It does no I/O, and all times are in ticks.
 *
 * Say that every input before `known` has arrived. The model can then run until `known` plus the least delay into it.
 * Whatever it may yet send is due no sooner than `known` plus its lookahead: that delay and the least delay out of it.
 * So a busy federate requests all the time until then at once. For that it tells the RTI a lookahead of just one tick,
 * and the request itself carries the promise: with the whole lookahead, each request could only be for one tick more.
 * An idle federate tells the whole lookahead, and asks for its next event or input. */
#pragma once

#include "federation/overlap.h"
#include "warpdevs.h"

struct pacing {
    wd_time input_delay, output_delay; /* WD_NEVER for a model with no inputs, or no outputs */
    wd_time added_delay;               /* on every output, to make up the lookahead that was asked for */
    /* It stands in for a delay that is WD_NEVER. Any would be right, but a long one piles up messages. */
    wd_time own_window;
    bool chooses_window;
    struct overlap overlap;
};

/* `wanted` is the user's least lookahead, or 0. */
struct pacing pacing_new(wd_time input_delay, wd_time output_delay, wd_time wanted);
wd_time pacing_lookahead(const struct pacing *pacing);
/* The tick before which the model can be simulated. */
wd_time pacing_safe_until(const struct pacing *pacing, wd_time known);

/* The part of `known` that the next request is to rest on. What the rest allows is simulated after it. */
wd_time pacing_known_before_request(const struct pacing *pacing, wd_time known);

/* What a federate knows, once it has simulated that far and sent all that is due within its lookahead. */
struct outlook {
    wd_time known;
    wd_time next_event, next_output; /* the latter without the added delay */
    bool expects_inputs;             /* within the lookahead */
};

struct advance {
    wd_time promise;   /* it sends nothing more that is due before this, unless to answer an input */
    wd_time lookahead; /* to tell the RTI; the request is for the promise less this */
    bool stops_at_input;
};

struct advance pacing_plan(const struct pacing *pacing, const struct outlook *outlook);
/* After a window in which something happened, and whose grant has led to `known`. The results do not depend on what it
 * decides. */
void pacing_note_window(struct pacing *pacing, wd_time known, struct federate_effort effort, uint64_t messages);
