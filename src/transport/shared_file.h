/* One file that all ranks write or read at once, each at offsets of its own. It uses POSIX calls rather than MPI-IO,
 * whose open hangs if only some ranks fail, and which mistakes long paths and paths with a colon. */
#pragma once

#include "transport/world.h"

/* After any failure, `problem` names it and further transfers do nothing. */
struct shared_file {
    const char *path;
    bytes *problem;
    int descriptor;
    bool writes;
};

/* Collective. If any rank cannot write to the file, which must not exist yet, all get that rank's problem. */
struct shared_file shared_file_create(const struct world *world, const char *path, bytes *problem);
struct shared_file shared_file_open(const char *path, bytes *problem);
/* How much of the file a rank should reserve to write `size` bytes. Two nodes must not write to one page of a file:
 * over NFS, each may send back its whole copy of the page. */
uint64_t shared_file_extent(const struct world *world, uint64_t size);
bool shared_file_write(const struct shared_file *file, uint64_t offset, const void *data, size_t size);
bool shared_file_read(const struct shared_file *file, uint64_t offset, void *data, size_t size);
uint64_t shared_file_size(const struct shared_file *file);
/* What this rank wrote is on the disk afterwards. */
void shared_file_close(const struct shared_file *file);
