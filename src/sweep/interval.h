/* Confidence intervals of the mean of independent replications. */
#pragma once

#include "warpdevs.h"

/* The point below which 97.5% of Student's t distribution lies, to 11 digits or more. `freedom` is positive. */
double student_975(int64_t freedom);
/* Half the width of the 95% interval of the tally's mean. NaN with fewer than two values. */
double interval_half_width(const wd_tally *tally);
