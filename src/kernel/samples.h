/* Tells the context's sampler, if there is one, which of its samples have become final. See runtime/sampler.h. */
#pragma once

#include "kernel/kernel.h"

/* Before each step. */
void samples_begin(struct lp *lp);
/* The course's limit, or the sampler's fence if that comes first. */
struct stamp samples_limit(const struct lp *lp);
/* After a step of a rank that is alone, and on any other after a new GVT. */
void samples_follow_step(struct lp *lp);
void samples_follow_gvt(struct lp *lp);
/* Once the run has fallen back to its snapshot. */
void samples_fall_back(struct lp *lp);
