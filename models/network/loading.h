/* What the readers of topologies and traffic share. */
#pragma once

#include <warpdevs/input.h>

/* What programs write for a number that is not known, such as NaN. */
bool means_missing(const char *text, size_t length);
/* Refuses "never". */
wd_time require_finite(const wd_reader *input, wd_time time, const char *what);

/* ns-3 also writes 10Gbps as 10Gb/s. */
double read_rate(const wd_reader *input, const char *word, const char *what);
/* For a bare number, whose unit the file's format sets. */
wd_time read_time_in(const wd_reader *input, const char *number, const char *unit, const char *what);
/* The word's position among the names, which end with NULL, in any letter case. -1 if it is none of them. */
int find_word(const char *const *names, const char *word);

/* Reads the sizes in text such as "fat-tree:8" or "torus:4x4", where `text` follows the name.
 * Returns how many there are, or 0 unless they are up to `capacity` positive whole numbers. */
size_t read_sizes(const char *text, uint32_t *sizes, size_t capacity);
/* What follows the name if the text is that name, alone or before a colon. Otherwise NULL. */
const char *after_name(const char *text, const char *name);
