/* A file that has its name only once it is complete. Until then it is NAME.partial. */
#pragma once

#include "base/bytes.h"
#include "base/hash.h"

struct staged_file {
    FILE *stream;
    bytes path;
    bytes partial_path; /* empty for a device or pipe, which is written as it is */
    uint64_t size;
    struct hash_stream *hash; /* of what was written, if it is to be marked */
};

/* How far a file had got. */
struct file_mark {
    const char *name; /* under --out; for the trace, empty or with a slash first */
    const char *path;
    uint64_t size, checksum;
};

/* These return false with a `problem` that names the file. Opening leaves an older file of that name alone. */
bool staged_file_open(struct staged_file *file, const char *path, bytes *problem);
/* Where the marked bytes are now, near `path` or where they were written. Changes nothing. */
bool staged_file_find(const char *path, const struct file_mark *mark, bytes *source, bytes *problem);
/* In place of opening: goes on after the marked bytes of `source`. */
bool staged_file_continue(struct staged_file *file, const char *path, const char *source, const struct file_mark *mark,
                          bytes *problem);
/* Makes all that was written durable. The mark's `name` is left alone. */
bool staged_file_mark(struct staged_file *file, struct file_mark *mark, bytes *problem);
bool staged_file_write(struct staged_file *file, const void *data, size_t size, bytes *problem);
bool staged_file_close(struct staged_file *file, bytes *problem);
bool staged_file_publish(struct staged_file *file, bytes *problem);
void staged_file_free(struct staged_file *file);

/* All of the above, for a file that is written at once. */
bool write_whole_file(const char *path, const bytes *contents, bytes *problem);
bool is_same_file(const char *a, const char *b);
bool make_folders(const char *path, bytes *problem);
