/* Deals the runs to teams as they come free. A team is the ranks that do one run together: as a rule, a single one.
 *
 * Short runs go in batches, so that asking for more costs little. A team that has spent BATCH_SECONDS on a batch
 * reports what it has, and the rest is dealt anew. So a long run holds up others only until its own end. */
#pragma once

#include "sweep/schedule.h"

/* Teams are consecutive ranks, and their sizes differ by one at most. */
struct teams {
    uint32_t count, ranks;
};

static inline uint32_t team_of(struct teams teams, uint32_t rank) {
    return (uint32_t)(((uint64_t)rank * teams.count + teams.count - 1) / teams.ranks);
}

static inline uint32_t team_leader(struct teams teams, uint32_t team) {
    return (uint32_t)((uint64_t)team * teams.ranks / teams.count);
}

struct hand {
    VECTOR(uint32_t) runs; /* its batch; empty while it is free */
    double dealt_at;
    size_t next_size;
};

/* It lives on the first rank, whose own team is number 0. */
struct dealer {
    struct job *job;
    struct schedule *schedule;
    struct teams teams;
    struct hand *hands;
    VECTOR(uint32_t) free_teams; /* the others than its own */
    uint32_t busy_teams;
    bytes letter;
    double started, heard_at, progress_due;
    struct table shown_notices;
    bytes first_failure; /* until a progress line has shown it */
};

struct dealer dealer_new(struct job *job, struct schedule *schedule, struct teams teams);
/* Takes the other teams' reports, gives them new batches, and shows the progress when that is due. */
void dealer_attend(struct dealer *dealer);
/* For its own team, which is free: replaces the orders by a batch. False if no run waits. */
bool dealer_take_batch(struct dealer *dealer, bytes *orders);
void dealer_report(struct dealer *dealer, const bytes *outcomes);
/* Whether no team has a batch and none will get one: all runs have ended, or the job has a problem. */
bool dealer_is_done(const struct dealer *dealer);
/* Once it is done. Sends the other teams an empty batch. */
void dealer_dismiss(struct dealer *dealer);

/* How long to sleep before looking for letters again, after so many seconds without one. */
double nap_after(double quiet_seconds);
