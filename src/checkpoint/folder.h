/* The files in a checkpoint folder. Only the run that holds the folder's lock may change them. */
#pragma once

#include "transport/shared_file.h"

/* Sets `path` to that of the folder's checkpoint, and returns it. */
const char *checkpoint_path(const char *folder, bytes *path);

/* A checkpoint that is being written. Each has a name of its own, since a node that has cached an earlier file of the
 * same name could otherwise write to that one. */
struct partial_checkpoint {
    const struct world *world;
    const char *folder;
    bytes path;
    struct shared_file file;
};

/* These are collective. Both ends free it. */
struct partial_checkpoint partial_checkpoint_begin(const struct world *world, const char *folder, bytes *problem);
/* Unless any rank has had a problem, it replaces the folder's checkpoint atomically. */
bool partial_checkpoint_publish(struct partial_checkpoint *partial);
void partial_checkpoint_discard(struct partial_checkpoint *partial);

/* Removes those that killed runs have left. */
void partial_checkpoints_remove(const char *folder);
