#pragma once

#include <warpdevs.h>

/* The models of this build, ending with NULL. */
extern const wd_model *const builtin_models[];
