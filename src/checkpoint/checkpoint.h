/* Writes and reads a checkpoint file. Both are collective, and return false with one `problem` on all ranks. */
#pragma once

#include "checkpoint/manifest.h"
#include "transport/world.h"

/* The first rank's manifest must hold the fingerprint and the files' marks. The file is replaced atomically. */
bool checkpoint_write(const struct world *world, const char *path, struct lp *lp, struct manifest *manifest,
                      bytes *problem);
/* In place of lp_initialise. Only the first rank's fingerprint is looked at. */
bool checkpoint_read(const struct world *world, const char *path, const bytes *fingerprint, struct lp *lp,
                     struct manifest *manifest, bytes *problem);
