/* The one controller of a parallel run's pace. It has two settings, and one aim: the most committed work a second.
 *
 * The period is how long a rank executes between the end of one round and its vote in the next. A short period spends
 * the time on rounds. A long one makes messages and GVT late, so ranks roll back or wait. The first loss falls with the
 * period and the second rises with it, so their sum is least where they are about equal. Only the busiest rank's losses
 * count, since it sets the pace and the others have time to spare.
 *
 * The window is how many transitions a rank may execute ahead of GVT. A narrow one makes ranks wait, and a wide one
 * makes them do work that is undone. These two losses are balanced in the same way, over all ranks.
 *
 * Both settings change once in an epoch of a few rounds. All ranks work them out from the same total, and so agree. */
#pragma once

#include "gvt/vote.h"

/* What a rank has spent since the start. */
struct usage {
    double executing, rolling_back, exchanging, starved,
        throttled; /* seconds; polls that find nothing are no part of exchanging */
    uint64_t transitions, saved, undone;
};

struct pacer {
    /* The same on all ranks. */
    bool is_patient; /* while a vote would be of little use */
    double period;
    uint64_t window, widest_window;
    uint32_t rounds_in_epoch;
    uint32_t hopeless_epochs; /* of late, less the others */
    bool has_just_closed;     /* the window, in the last round */
    uint32_t wary_epochs;     /* are left in which the window must not widen */
    struct tally last_tally;
    wd_time last_tick;         /* of GVT, at the start of the epoch */
    double settled_in_a_round; /* of late: the speculative transitions that GVT passes, on all ranks */
    double useful;             /* of all ranks, over all epochs */
    double bottleneck;         /* the sum over all epochs of the busiest rank's useful time */

    /* This rank's own. */
    struct usage at_epoch_start, at_vote;
    double round_end;                   /* the clock then */
    double event_seconds, poll_seconds; /* recent costs */
    size_t last_events;                 /* of a step */
    double gap;                         /* between two polls, while a round runs */
    double empty_polls;                 /* seconds of the transport's that found nothing */
    double idle_polls;                  /* the part of those in which the rank had nothing else to do */
};

void pacer_init(struct pacer *pacer, uint64_t atomics_on_a_rank);

/* How many events the next step should execute. */
size_t pacer_events(const struct pacer *pacer, double now, bool is_round_running);
void pacer_note_events(struct pacer *pacer, size_t events, double seconds);
/* `had_work` says whether the rank could have executed events instead. */
void pacer_note_poll(struct pacer *pacer, bool found_parcel, bool had_work, double seconds);
bool pacer_is_vote_due(const struct pacer *pacer, double now);

/* Writes how the rank has spent this epoch into its vote. */
void pacer_fill_vote(struct pacer *pacer, struct usage usage, struct vote *vote);
void pacer_follow_round(struct pacer *pacer, const struct vote *total, double now);

static inline void pacer_set_patience(struct pacer *pacer, bool is_patient) {
    pacer->is_patient = is_patient;
}
