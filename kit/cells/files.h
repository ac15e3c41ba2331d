/* Shows cells' states as numbers: in the grid's files, and in traces. */
#pragma once

#include "cells/space.h"

/* Makes the space's tables. Returns them after the cell type's own. `origin` starts any refusal. */
const wd_table *const *files_declare(wd_builder *builder, const char *origin, struct space *space);

/* For the running cell, if the grid has that file. */
void files_record_initial(wd_context *ctx, const struct space *space, const void *state);
void files_record_change(wd_context *ctx, const struct space *space, const void *state);
void files_record_final(wd_context *ctx, const struct space *space, const void *state);

/* Only for a type that has columns. */
void files_print_state(wd_context *ctx, const struct space *space, const void *state);

/* Makes the type's columns the observables of its cells' published states. */
void files_define_observables(wd_builder *builder, wd_atomic *atomic, const struct space *space);
