/* The least delays along a model's couplings, from the root's inputs on. Each is WD_NEVER if there is no such path. */
#pragma once

#include "model/model.h"

/* To any atomic. */
wd_time least_input_delay(const struct model *model);
/* To any output of the root, if each atomic on the way could answer at once. `least_output_delay` is that from any
 * atomic to an output, which ends the search early. */
wd_time least_delay_through(const struct model *model, wd_time least_output_delay);
