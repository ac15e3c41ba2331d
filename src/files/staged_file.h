/* A file that has its name only once it is complete. Until then it is NAME.partial, which is locked against other runs,
 * and an older NAME stays as it is. */
#pragma once

#include "base/bytes.h"
#include "base/hash.h"

struct staged_file {
    FILE *stream;
    bytes path;
    bytes partial_path; /* empty for a device or pipe, which is written as it is */
    uint64_t size;      /* where the next byte goes */
    bytes held;         /* its bytes from `unwritten` to `held_end` are still to be written, and end at `size` */
    size_t unwritten, held_end;
    uint64_t due;    /* the size at which some of them are */
    int write_error; /* the errno of the first such write that failed, or 0 */
    bool is_terminal;
    struct hash_stream *hash; /* of its first `hashed` bytes, if it is to be marked */
    uint64_t hashed;
    bool is_inherited; /* the partial file is an earlier run's, which a checkpoint needs */
    bool is_in_use;    /* opening failed because another run is writing it, or will go on with it */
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
/* A file is written either with the calls from here on, or through its stream. */

/* Writes what is held: all of it, or up to the next offset that is good for a write. */
bool staged_file_drain(struct staged_file *file, bytes *problem);
bool staged_file_write_piece(struct staged_file *file, bytes *problem);
/* Writes whole pieces, and keeps the rest. */
bool staged_file_catch_up(struct staged_file *file, bytes *problem);

/* A buffer to append to. What is appended counts only once staged_file_hold or staged_file_add follows. */
ALWAYS_INLINE bytes *staged_file_buffer(struct staged_file *file) {
    file->held.count = file->held_end;
    return &file->held;
}

ALWAYS_INLINE void staged_file_hold(struct staged_file *file) {
    file->size += file->held.count - file->held_end;
    file->held_end = file->held.count;
}

ALWAYS_INLINE bool staged_file_add(struct staged_file *file, bytes *problem) {
    staged_file_hold(file);
    return LIKELY(file->size < file->due) || staged_file_catch_up(file, problem);
}

bool staged_file_write(struct staged_file *file, const void *data, size_t size, bytes *problem);

/* Other processes of the same machine can write parts of a partial file. Its owner makes an invitation for them, which
 * is a text; and each joins with that. Both give false if that cannot be done. A process that has joined only writes,
 * seeks, drains and closes. */
bool staged_file_invite(struct staged_file *file, bytes *invitation);
bool staged_file_join(struct staged_file *file, const char *invitation);
/* Goes on at another offset. Before the file is marked or published, its owner must go to the end of all parts. */
bool staged_file_seek(struct staged_file *file, uint64_t offset, bytes *problem);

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
