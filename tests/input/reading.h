/* Runs a reader as a model's loader would, in this process. */
#pragma once

#include "support/program.h"

#include <warpdevs/input.h>

/* Describes what it read. */
typedef const char *describer(wd_reader *input, const void *argument);

/* The description of the file, or else the refusal. Times are in seconds. */
const char *describe_file(const char *path, describer *describe, const void *argument);
