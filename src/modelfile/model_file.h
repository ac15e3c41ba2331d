/* Models written as JSON: state tables, and couplings of those and of compiled atomics. See docs/model-files.md. */
#pragma once

#include "warpdevs.h"

struct model_file {
    const char *path;
    const wd_model *const *models; /* whose `atomics` the file may use by name */
};

/* Build it with the file as the request's `argument`. */
wd_model model_file_definition(const struct model_file *file);
