/* What a sweep leaves: runs.csv, summary.csv, sweep.json and a printout. */
#pragma once

#include "sweep/schedule.h"

struct tables {
    struct staged_file runs, summary, description;
};

/* Before any run, so that a folder which cannot be used is refused at once. False after a problem, here and below. */
bool tables_open(struct tables *tables, struct job *job, const char *folder);
/* Once all runs have ended. Also finishes the journal. */
bool tables_write(struct tables *tables, struct job *job, const struct schedule *schedule, bytes *printout);
void tables_close(struct tables *tables);
