/* What the readers of topologies and traffic share. */
#pragma once

#include <warpdevs/input.h>

/* What programs write for a number that is not known, such as NaN. */
bool means_missing(const char *text, size_t length);
/* Refuses "never". */
wd_time require_finite(const wd_reader *input, wd_time time, const char *what);

/* Reads the sizes in text such as "fat-tree:8" or "torus:4x4", where `text` follows the name.
 * Returns how many there are, or 0 unless they are up to `capacity` positive whole numbers. */
size_t read_sizes(const char *text, uint32_t *sizes, size_t capacity);
/* What follows the name if the text is that name, alone or before a colon. Otherwise NULL. */
const char *after_name(const char *text, const char *name);
