/* Questions about states by their names. A name stands for every state that has it, whatever its remaining times. */
#pragma once

#include "verify/names.h"

/* How many of the names, from the first, some run passes through in turn. It may stay in one for several steps. */
size_t sequence_legal_length(struct namer *namer, const char *const *names, size_t count);

/* From a step into a state with the name until the next such step, in quanta; WD_NEVER if that may never come. */
struct round_trip {
    wd_time least, greatest;
};

/* The graph must be complete. */
struct round_trip measure_round_trip(struct namer *namer, const char *name);
