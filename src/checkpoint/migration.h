/* Converts the records of atomics whose type has a later version than the checkpoint's, by the type's wd_migration. */
#pragma once

#include "checkpoint/workbench.h"

/* NULL if the type lists none from that version. */
const wd_migration *migration_from(const wd_atomic *type, uint32_t version);

/* Appends the record of `atomic`, or of a message for it, as today's version of its type would have written it at the
 * time `now`. False if it cannot: then the bench has the `failure`, unless the record does not fit the migration. */
bool migration_apply(struct workbench *bench, const wd_migration *migration, const struct atomic *atomic,
                     const struct snapshot_record *record, wd_time now, bytes *converted);
