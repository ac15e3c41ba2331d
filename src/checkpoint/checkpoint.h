/* Writes and reads a folder's checkpoint. All calls are collective, and return false with one `problem` on all ranks.
 * Those that take a guard run a model's functions, and leave it watching nothing. */
#pragma once

#include "checkpoint/manifest.h"
#include "checkpoint/workbench.h"
#include "transport/world.h"

/* The first rank's manifest must describe the run: all but the cut, the counts, the chunks and the trials. */
bool checkpoint_write(const struct world *world, const char *folder, struct lp *lp, struct crash_guard *guard,
                      struct manifest *manifest, bytes *problem);

bool checkpoint_read_manifest(const struct world *world, const char *folder, struct manifest *manifest, bytes *problem);
/* In place of lp_initialise. `model_path` is NULL for a built-in. If it migrates any state, it empties the manifest's
 * opening, which then describes another program. For a branch it empties the opening and the files, which are the
 * trunk's, and leaves the tests of the program to the caller. */
bool checkpoint_restore(const struct world *world, const char *folder, struct lp *lp, const char *model_path,
                        struct crash_guard *guard, struct manifest *manifest, bytes *problem);
