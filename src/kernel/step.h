/* One turn of a logical process: it executes what it may, and then takes its part in the round of GVT. */
#pragma once

#include "kernel/kernel.h"

/* Whether the rank's furthest work holds back its earlier work, for want of room. */
bool step_is_pinned(struct lp *lp);
/* What the rank has spent since the start. */
struct usage step_usage(const struct lp *lp);
