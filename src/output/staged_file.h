/* A file that has its name only once it is complete. Until then it is NAME.partial. */
#pragma once

#include "base/bytes.h"

#include <stdio.h>

struct staged_file {
    FILE *stream;
    bytes path;
    bytes partial_path; /* empty for a device or pipe, which is written as it is */
};

/* These return false with a `problem` that names the file. Opening leaves an older file of that name alone. */
bool staged_file_open(struct staged_file *file, const char *path, bytes *problem);
bool staged_file_write(struct staged_file *file, const void *data, size_t size, bytes *problem);
bool staged_file_close(struct staged_file *file, bytes *problem);
bool staged_file_publish(struct staged_file *file, bytes *problem);
void staged_file_free(struct staged_file *file);

/* All of the above, for a file that is written at once. */
bool write_whole_file(const char *path, const bytes *contents, bytes *problem);
bool make_folders(const char *path, bytes *problem);
