/* Lets more ranks than the first write the trace and the model's files, each its own sections.
 *
 * Only ranks of the first rank's node do. They share its page cache, so they can write next to each other in one page,
 * on any file system, and the first rank's fsync covers all their writes. */
#pragma once

#include "output/output.h"
#include "transport/world.h"

/* Collective, once the first rank has opened the files. That rank stays the only writer if some file must be written in
 * order, as a pipe or a VCD trace must. */
void writers_recruit(struct output *output, const struct world *world);
/* Collective, whenever the run comes to rest. All writers then stand at the ends of the files. */
void writers_settle(struct output *output, const struct world *world);
/* For each new logical process, which counts its bytes from zero. */
void writers_begin_process(struct output *output);

/* Before the first rank simulates alone, with the writers settled. It then gives its rows to a scribe, if there can be
 * one, until dictation_end. */
void writers_begin_dictation(struct output *output, const struct world *world);
/* On a sleeping rank: does a little of the scribe's work. False if it has none. */
bool writers_take_dictation(struct output *output, const struct world *world);
