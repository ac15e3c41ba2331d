/* A file that has its name only once it is complete. Until then it is NAME.partial, which is locked against other runs,
 * and an older NAME stays as it is. */
#pragma once

#include "base/bytes.h"
#include "base/hash.h"

struct staged_file {
    FILE *stream;
    bytes path;
    bytes partial_path; /* empty for a device or pipe, which is written as it is */
    uint64_t size;
    struct hash_stream *hash; /* of what was written, if it is to be marked */
    bool is_inherited;        /* the partial file is an earlier run's, which a checkpoint needs */
    bool is_in_use;           /* opening failed because another run is writing it, or will go on with it */
};

/* How far a file had got. */
struct file_mark {
    const char *name; /* under --out; for the trace, empty or with a slash first */
    const char *path;
    uint64_t size, checksum;
};

/* Finds the paths, and opens nothing. */
struct staged_file staged_file_named(const char *path);

/* These return false with a `problem` that names the file. */
bool staged_file_open(struct staged_file *file, const char *path, bytes *problem);
/* Where the marked bytes are now, near `path` or where they were written. Changes nothing. */
bool staged_file_find(const char *path, const struct file_mark *mark, bytes *source, bytes *problem);
/* In place of opening: goes on after the marked bytes of `source`. */
bool staged_file_continue(struct staged_file *file, const char *path, const char *source, const struct file_mark *mark,
                          bytes *problem);
/* Makes all that was written durable. The mark's `name` is left alone. */
bool staged_file_mark(struct staged_file *file, struct file_mark *mark, bytes *problem);
/* Once a checkpoint has the mark: keeps new runs from replacing the partial file, even after this one has ended. */
void staged_file_reserve(struct staged_file *file);
bool staged_file_write(struct staged_file *file, const void *data, size_t size, bytes *problem);
/* Finds any write that has failed, so that a set of files can be checked before any of them is published. Like the
 * next, it does nothing to a file that is not open. */
bool staged_file_flush(struct staged_file *file, bytes *problem);
/* Flushes the file, gives it its name, and closes it. */
bool staged_file_publish(struct staged_file *file, bytes *problem);

/* Whether publishing would replace a file. */
bool staged_file_has_predecessor(const struct staged_file *file);
/* Removes the partial file, if this run made it and has not published it. */
void staged_file_discard(struct staged_file *file);
/* Closes the file, and leaves it partial. */
void staged_file_close(struct staged_file *file);
void staged_file_free(struct staged_file *file);

bool is_same_file(const char *a, const char *b);
bool make_folders(const char *path, bytes *problem);
