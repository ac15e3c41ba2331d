#pragma once

#include <stdbool.h>

/* SimGrid's smpicc includes its own header in every file. All ranks then share one process, and the clock is that of
 * the simulated cluster. */
#ifdef SMPI_HELPERS_H
#define IS_SIMULATED true
#else
#define IS_SIMULATED false
#endif
