/* Whole transfers on a file descriptor. They return false with errno set. */
#pragma once

#include "base/bytes.h"

bool write_whole(int descriptor, const void *data, size_t size);
/* Appends what the file holds from this offset on, up to `most` bytes. Its end is no failure. */
bool read_from(int descriptor, uint64_t offset, size_t most, bytes *data);
/* Empties the file, for writing from its start. */
bool empty_file(int descriptor);
