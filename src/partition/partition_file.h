/* A partition as text that people can edit: each line gives a rank to a component, or to a range of an array. */
#pragma once

#include "model/model.h"

void partition_file_print(const struct model *model, const uint32_t *owners, uint32_t ranks, bytes *text);
/* Every place's rank; or NULL, with a `problem` that names the file and the line. */
uint32_t *partition_file_read(const struct model *model, uint32_t ranks, const char *path, bytes *problem);
