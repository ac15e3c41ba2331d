/* What must be the same for a checkpoint to resume, as pairs. `model_path` is that of the model file, or NULL. The
 * calls that take one are for the rank that ran the model's loaders. */
#pragma once

#include "checkpoint/pairs.h"
#include "model/model.h"

#define MODEL_SUBJECT "the model"
#define MODEL_FILE_VALUE "a model file"
#define SEED_SUBJECT "the seed"
/* Only a branch has one that differs from its seed, and only then is it stored. */
#define BUILD_SEED_SUBJECT "the seed of the structure"
/* Each is followed by a parameter's name. */
#define PARAMETER_SUBJECT "parameter "
#define PARAMETER_FILE_SUBJECT "the file of parameter "
/* Of a text or a time that is not set. */
#define NO_VALUE "none"

void fingerprint_take(const struct model *model, const char *model_path, bytes *fingerprint);
/* False, with the first difference in `problem`, unless the model has every stored subject with its stored value. A
 * branch may have another seed and other changeable parameters. The atomics' states are left to
 * fingerprint_find_migrations. */
bool fingerprint_matches(const bytes *stored, uint64_t format, const struct model *model, const char *model_path,
                         bytes *problem);
/* Sets each kind's migration, or NULL where its type has the stored version. False if the states cannot be read. */
bool fingerprint_find_migrations(const bytes *stored, const struct model *model, const wd_migration **migrations,
                                 bytes *problem);
