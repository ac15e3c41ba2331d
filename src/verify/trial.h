/* Runs one atomic's own functions on a state from the graph, with the transition code that a simulation uses. */
#pragma once

#include "verify/move.h"

/* Becomes the engine of the system's context. */
struct trial *trial_new(struct system *system);
void trial_free(struct trial *trial);

/* Every way that the transition can go, in the system's pool. It may interrupt the exploration. */
const struct moves *trial_run(struct system *system, const struct occasion *occasion);

/* Appends a local state as its atomic prints it. */
void trial_print_state(struct system *system, uint32_t place, uint32_t local, bytes *text);
/* Appends the rows that `run --trace` would give for the move at that tick, or up to its failure. */
void trial_print_rows(struct system *system, const struct occasion *occasion, const struct move *move, wd_time tick,
                      bytes *text);
/* Appends the error that a run would end with. */
void trial_print_failure(struct system *system, uint32_t place, const char *failure, wd_time tick, bytes *text);
void trial_print_bad_select(struct system *system, const struct processor *coordinator, uint32_t child, wd_time tick,
                            bytes *text);
