/* What the readers of topologies and traffic share. */
#pragma once

#include "input/input.h"

enum { MOST_RECORD_WORDS = 6 };

/* A malloc'd copy, for a loader to return. */
void *loader_result(wd_builder *builder, const void *data, size_t data_size, size_t *size);

/* Reads the next `count` words of an HPCC file, which `layout` names. */
void read_record(struct input *input, char **words, size_t count, const char *layout);
/* An HPCC file ends at its declared count. Tells the user if more follows. */
void notice_surplus(struct input *input, int64_t declared, const char *what);
/* Refuses "never". */
wd_time read_finite_time(const struct input *input, const char *field, const char *what);
/* Rewrites a spreadsheet's 1 000 000 or 0,5 in place. Refuses 1,500 and 1.500, unless that is the `decimal_mark`. */
void make_plain_number(const struct input *input, char *text, const char *what, char decimal_mark);

/* Reads the sizes in text such as "fat-tree:8" or "torus:4x4", where `text` follows the name.
 * Returns how many there are, or 0 unless they are up to `capacity` positive whole numbers. */
size_t read_sizes(const char *text, uint32_t *sizes, size_t capacity);
/* What follows the name if the text is that name, alone or before a colon. Otherwise NULL. */
const char *after_name(const char *text, const char *name);
