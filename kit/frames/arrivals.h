#pragma once

#include <warpdevs.h>

/* A loader for a generator's file. It gives at least one wd_time, in order. */
void *arrivals_load(wd_builder *builder, const void *path, size_t *size);
