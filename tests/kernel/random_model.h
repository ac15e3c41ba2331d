/* Random hierarchies of an atomic whose every choice depends on all that it has seen. The seed decides everything. */
#pragma once

#include <warpdevs.h>

extern const wd_model random_model;
