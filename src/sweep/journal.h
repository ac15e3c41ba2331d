/* The outcomes of a folder's runs, by which a sweep goes on where it stopped. They are appended to sweep.unfinished as
 * they come. A sweep that ends writes them to sweep.journal in the order of its runs, so that this file too is the same
 * on any number of ranks. It keeps those of other sweeps after them, unless they are another program's. */
#pragma once

#include "run/job.h"
#include "sweep/slip.h"

/* A position is an outcome's offset in the file, and is never 0. */
struct journal {
    struct job *job; /* which gets any problem */
    bytes path;
    int descriptor;
    uint64_t size; /* with what is unwritten */
    bytes unwritten, buffer;
    double synced_at;
    struct staged_file final;

    /* What it held when it was opened. */
    VECTOR(uint64_t) earlier;
    struct table latest; /* from a run's key to its position */
    size_t foreign;      /* the outcomes of other programs */
};

/* Also keeps other sweeps out of the folder. Whether or not it succeeds, close the journal. */
bool journal_open(struct journal *journal, struct job *job, const char *folder, uint64_t program);
/* The position of an earlier outcome of this run, or 0. */
static inline uint64_t journal_find(const struct journal *journal, struct run_identity run) {
    return table_get(&journal->latest, run.key);
}
/* Returns its position. */
uint64_t journal_add(struct journal *journal, const struct slip *outcome);
/* From now on, what has been added outlasts the process. */
void journal_flush(struct journal *journal);
/* It lasts until the next call. After a problem it is an outcome that has failed. */
const struct slip *journal_read(struct journal *journal, uint64_t position);

/* To finish: each outcome of the sweep in turn, and then the end. */
void journal_keep(struct journal *journal, const struct slip *outcome);
bool journal_finish(struct journal *journal);
void journal_close(struct journal *journal);
