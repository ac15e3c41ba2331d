/* What surrounds the value changes in a VCD file: its declarations and its times. */
#pragma once

#include "runtime/trace_plan.h"

/* A viewer holds every signal in memory. */
enum { MOST_VCD_ATOMICS = 100000 };

void vcd_declare(const struct model *model, const struct trace_plan *plan, bytes *header);
/* The last time in the first `size` bytes of a file; -1 if there is none. */
wd_time vcd_last_time(const char *path, uint64_t size);
