/* The corner of summary.csv that fits on a screen: the first points, and the results that were named or else a few. */
#pragma once

#include "sweep/columns.h"

struct preview {
    const struct schedule *schedule;
    VECTOR(const struct column *) results;
    bytes cells; /* row by row, each ended by a zero */
};

struct preview preview_begin(const struct schedule *schedule, const struct columns *columns);
/* While the columns hold the point's tallies. */
void preview_add_point(struct preview *preview, size_t point, uint32_t failed);
/* Prints it, unless `text` is NULL, and frees it. */
void preview_end(struct preview *preview, bytes *text);
