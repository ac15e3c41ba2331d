/* Puts rows into the order of their stamps. Those with one stamp stay in the order in which they came. */
#pragma once

#include "base/bytes.h"
#include "runtime/row_sink.h"
#include "time/stamp.h"

/* It only keeps its memory from one sort to the next. */
struct row_sorter {
    VECTOR(const struct stamped_row *) sorted, spare;
    VECTOR(uint64_t) keys;
};

/* Leaves the result in `sorted`. The rows themselves do not move. */
void row_sort(struct row_sorter *sorter, const struct chains *chains, const bytes *rows);
size_t row_sorter_bytes(const struct row_sorter *sorter);
/* Leaves an empty sorter. */
void row_sorter_free(struct row_sorter *sorter);
