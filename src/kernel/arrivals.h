/* Takes in the messages, anti-messages and effects that other ranks have sent. */
#pragma once

#include "kernel/kernel.h"

void arrivals_take_batch(struct lp *lp, const struct envelope *envelope);
