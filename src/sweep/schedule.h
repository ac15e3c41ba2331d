/* The first rank's books: which runs the sweep wants, which of those wait to be dealt, and where their outcomes are.
 * What is wanted depends only on outcomes, and never on the order in which they come. */
#pragma once

#include "sweep/config.h"
#include "sweep/design.h"
#include "sweep/file_hashes.h"
#include "sweep/journal.h"

struct point_state {
    uint32_t wanted, ended; /* of its replications */
    uint32_t repeat;        /* how many earlier points have the same values */
    bool is_precise;
};

/* A run's number is its point's times `most_replications`, plus its replication's. */
struct schedule {
    /* Set by the caller. */
    const struct sweep_config *config;
    const struct design *design;
    struct journal *journal;
    struct file_hashes hashes;    /* of the inputs, as every run must have found them */
    uint64_t program, checkpoint; /* hashes */
    uint64_t first_seed;

    struct table_key shared_key; /* of what all runs have in common */
    uint32_t most_replications;
    size_t point_count;
    struct point_state *points;
    uint64_t *positions;      /* in the journal, by run */
    VECTOR(uint32_t) waiting; /* runs, of which the first `dealt` are gone */
    size_t dealt;
    size_t wanted, ended, reused, failed, refused; /* runs; the refused are among the failed */
    size_t outdated;                               /* earlier outcomes whose inputs have changed */
    size_t repeated;                               /* points */
    bytes pairs, text;
};

void schedule_begin(struct schedule *schedule);
void schedule_free(struct schedule *schedule);

static inline size_t schedule_waiting(const struct schedule *schedule) {
    return schedule->waiting.count - schedule->dealt;
}

/* Takes the next run that waits, and appends its order. */
uint32_t schedule_deal(struct schedule *schedule, bytes *orders);
/* A run that was dealt but not begun becomes the next. */
void schedule_take_back(struct schedule *schedule, uint32_t run);
void schedule_record(struct schedule *schedule, uint32_t run, const struct slip *outcome);

/* Of a run that has ended. It lasts until the journal is next read. */
const struct slip *schedule_outcome(const struct schedule *schedule, size_t point, uint32_t replication);
/* As in "load=0.5, seed 3". */
void schedule_print_run(const struct schedule *schedule, size_t point, uint32_t replication, bytes *text);

/* Starts the heading of a result that has the name of another column. */
#define RESULT_PREFIX "results."

struct figure_name {
    const char *subject, *name;
};

/* A name that the user has given can stand for so many figures. The first of them that exists is meant. */
enum { FIGURE_MEANINGS = 2 };
struct figure_name figure_meaning(const char *name, int choice);

/* The value of the figure that the user means by a name or a heading, or NULL if the outcome has no such. A result of
 * the model hides a total. */
const char *outcome_figure(const struct slip *outcome, const char *name);
