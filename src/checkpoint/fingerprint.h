/* What must be the same for a checkpoint to resume: pairs of a subject and its value, each ended by a zero byte. */
#pragma once

#include "model/model.h"

/* `path` is that of the model file, or NULL. */
void fingerprint_take(const struct model *model, const char *path, bytes *fingerprint);
/* False, with the first difference in `problem`, unless every stored subject has its stored value. */
bool fingerprint_matches(const bytes *stored, const bytes *current, bytes *problem);
/* Sets each kind's migration, or NULL where its type has the stored version. False if the states cannot be read. */
bool fingerprint_find_migrations(const bytes *stored, const struct model *model, const wd_migration **migrations,
                                 bytes *problem);
