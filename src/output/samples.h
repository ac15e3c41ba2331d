/* Joins the ranks' parts of each sample, and turns it into rows. Only the first rank does this. */
#pragma once

#include "base/exact_sum.h"
#include "base/table.h"
#include "runtime/sample_plan.h"

struct samples {
    const struct model *model;
    const struct sample_plan *plan;
    bytes *rows;   /* for each of the plan's files; the caller writes and empties them */
    bool has_rows; /* some sample came before the next, so that rates and changes can be told */

    /* The values at that sample, of the totals and of each atomic or item. One that is not there has zeros. */
    struct table earlier_positions;
    VECTOR(double) earlier; /* for each: how many values it has, the number of the sample, and the values */

    struct exact_sum *sums;
    double *values;
    VECTOR(const struct readout *) readouts;
    bytes time;
};

void samples_init(struct samples *samples, const struct model *model, const struct sample_plan *plan);
void samples_free(struct samples *samples);
void samples_print_header(const struct sample_plan *plan, size_t file, bytes *header);
/* Adds the rows of one sample. False with a `problem` if two items have one name. */
bool samples_add(struct samples *samples, const struct sample_part *const *parts, size_t count, bytes *problem);

/* What a resumed run needs in order to write the same rows, as text. */
void samples_save(const struct samples *samples, bytes *text);
void samples_restore(struct samples *samples, const char *text);
