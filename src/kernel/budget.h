/* Accounts for a rank's memory, and keeps it within the budget. */
#pragma once

#include "gvt/vote.h"
#include "runtime/context.h"

struct lp;

struct budget {
    uint32_t starved_rounds; /* in a row: over the budget, although no rank may speculate */
};

bool budget_is_exceeded(const struct lp *lp);
/* After a round. A rank that is over its budget gives up its speculative work. If that does not help, it aborts. */
void budget_enforce(struct lp *lp, const struct vote *total);
/* After a step of a rank that is alone. */
void budget_enforce_alone(struct lp *lp);
/* The context's hook: says how much the rank needs, with `wanted` bytes more, and for what. */
void budget_explain(wd_context *ctx, size_t wanted, bytes *text);
