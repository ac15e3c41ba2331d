/* The columns of figures in a sweep's tables. Runs may differ in their results, so these are all that any run has, in
 * the order in which they first appear. */
#pragma once

#include "sweep/schedule.h"

#include <math.h>

struct column {
    bytes heading;
    bool is_minor;        /* it is not a result's main figure */
    size_t values;        /* how many runs have one */
    uint64_t first_value; /* its hash */
    bool differs;         /* between runs */

    const char *value; /* in the outcome that was last taken; NULL if it has none */
    wd_tally tally;    /* of the point's runs so far */
    long double sum;   /* of those, since the tally's own mean of whole numbers could be 9.465000000000002 */
};

/* NaN if the point has no value. */
static inline double column_mean(const struct column *column) {
    return column->tally.count > 0 ? (double)(column->sum / (long double)column->tally.count) : NAN;
}

struct columns {
    VECTOR(struct column) list;
    struct table positions; /* from a pair's subject, counted from 1 */
};

struct columns columns_find(const struct schedule *schedule);
/* The column of the figure that outcome_figure finds by this name, or NULL. */
const struct column *columns_look_up(const struct columns *columns, const char *name);
/* What goes before a varied name in its heading: nothing, unless either table has another column of that name. */
const char *columns_prefix_of_varied(const struct columns *columns, const char *name);
void columns_begin_point(const struct columns *columns);
void columns_take(const struct columns *columns, const struct slip *outcome);
void columns_free(struct columns *columns);
