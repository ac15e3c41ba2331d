/* A run's opening is its first transitions, as the reference coordinator makes them. A checkpoint holds a description
 * of them, and a program that resumes it must repeat them: that is how a changed program is told from a rebuilt one.
 *
 * Only what a user could observe is compared, since the padding in a state may differ from build to build. To test the
 * layout of states and messages as well, the description holds the bytes of a few. The repeat puts those in place of
 * its own, and so goes astray if it reads them differently. */
#pragma once

#include "checkpoint/workbench.h"

/* Leaves `opening` empty if the model is too large for one rank to repeat quickly. */
void opening_record(const struct model *model, size_t memory_budget, struct crash_guard *guard, bytes *opening);
/* Whether the opening ended at its run's `until`, so that this model's would be longer. */
bool opening_was_cut_short(const bytes *opening, const struct model *model);
/* False, with the `difference`, unless the model's program repeats it. */
bool opening_is_repeated(const bytes *opening, const struct model *model, struct crash_guard *guard, bytes *difference);
