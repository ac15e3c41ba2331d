/* What must be the same for a checkpoint to resume: pairs of a subject and its value, each ended by a zero byte. */
#pragma once

#include "model/model.h"

/* `path` is that of the model file, or NULL. */
void fingerprint_take(const struct model *model, const char *path, bytes *fingerprint);
/* False, with the first difference in `problem`, unless every stored subject has its stored value. */
bool fingerprint_matches(const bytes *stored, const bytes *current, bytes *problem);
