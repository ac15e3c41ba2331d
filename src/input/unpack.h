/* Compressed files and archives. */
#pragma once

#include "input/input.h"

/* Replaces the input's text by what it holds, if it is compressed or an archive, with room for one byte more. Stops
 * as soon as the size is above `limit`. */
void input_unpack(wd_reader *input, size_t limit);

enum { INPUT_CHUNK = 1 << 16 };

/* Makes room for a chunk and one byte more at the end of the text, whose `capacity` starts as 0. Returns that end. */
char *input_make_room(wd_reader *input, size_t *capacity);
