/* One file that all ranks write or read at once, each at offsets of its own: by MPI-IO, unless there is one rank. */
#pragma once

#include "transport/world.h"

struct shared_file;

/* Opening and closing are collective. After any failure, `problem` names it and further transfers do nothing.
 * A file to be written must not exist. */
struct shared_file *shared_file_open(const struct world *world, const char *path, bool writes, bytes *problem);
bool shared_file_write(struct shared_file *file, uint64_t offset, const void *data, size_t size);
bool shared_file_read(struct shared_file *file, uint64_t offset, void *data, size_t size);
uint64_t shared_file_size(const struct shared_file *file);
/* What was written is on the disk afterwards. */
void shared_file_close(struct shared_file *file);
