/* Writes a circular: see struct circular. */
#pragma once

#include "kernel/bags.h"

/* On one rank, for a short output with no delay, whose routes differ only in their receivers and all lead to bags. The
 * bags must have room. */
void circular_post(struct lp *lp, const wd_message *output);
