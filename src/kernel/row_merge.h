/* Puts rows into the order of their stamps. Those with one stamp stay in the order in which they came.
 *
 * A rank makes its rows in order until it meets a straggler. So rows come in long *runs* that are sorted already, and
 * few runs overlap in time. */
#pragma once

#include "runtime/row_sink.h"

struct row_run {
    size_t next, end; /* offsets among the rows */
};

/* Zero holds no rows. */
struct row_pile {
    bytes rows;
    VECTOR(struct row_run) runs;
};

/* After rows have been appended to the pile's, from this offset on. */
void row_pile_find_runs(struct row_pile *pile, const struct chains *chains, size_t start, bool is_one_run);

/* It only keeps its memory from one merge to the next. */
struct row_merger {
    VECTOR(const struct stamped_row *) sorted;
    VECTOR(struct row_run) heap;
};

/* Leaves the result in `sorted`, and uses up the runs. The rows themselves do not move. */
void row_merge(struct row_merger *merger, const struct chains *chains, struct row_pile *pile);

/* Each leaves zeros. */
void row_pile_free(struct row_pile *pile);
void row_merger_free(struct row_merger *merger);
