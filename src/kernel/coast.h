#pragma once

#include "runtime/context.h"

/* Repeats a transition that stands, to rebuild the state after it. It sends, emits and logs nothing. If it fails, the
 * run is aborted. A firing has no `input`. */
void coast_forward(wd_context *ctx, struct atomic *atomic, wd_time now, const wd_message *input, uint32_t sender);
