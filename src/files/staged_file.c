#include "files/staged_file.h"

#include "files/file_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

/* The ranks of a run that has just been killed may take a moment to go. */
static const double LOCK_PATIENCE_SECONDS = 1;

/* A write to the page cache costs little more than its copy from this size on, and the bytes are still in our cache.
 * It is much cheaper if it also starts at a multiple of its size, since Linux then takes its pages in one piece. */
enum { PIECE_BYTES = 64 << 10 };

static bool check(bool done, const char *action, const char *path, bytes *problem) {
    if (!done && problem->count == 0)
        bytes_printf(problem, "cannot %s %s: %s", action, path, strerror(errno));
    return done;
}

/* The descriptor of stdout or stderr if the path leads there, as /dev/stdout does; or else 0. */
static int standard_stream_at(const char *path) {
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (path_names_descriptor(path, descriptor))
            return descriptor;
    return 0;
}

struct staged_file staged_file_named(const char *path) {
    struct staged_file file = {0};
    struct stat status;
    const bool is_special =
        !path[0] || (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) || standard_stream_at(path);
    /* A link stays a link. */
    char *target = is_special ? NULL : realpath(path, NULL);
    bytes_append_text(&file.path, target ? target : path);
    bytes_text(&file.path);
    free(target);
    if (!is_special)
        bytes_printf(&file.partial_path, "%s.partial", file.path.items);
    return file;
}

static int open_special(const char *path) {
    const int standard = standard_stream_at(path);
    return standard ? fcntl(standard, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
                    : descriptor_above_standard(open(path, O_WRONLY | O_CLOEXEC));
}

/* A partial file that a checkpoint needs has the sticky bit, which means nothing else on a plain file. */
static void set_reserved(const struct staged_file *file, bool is_reserved) {
    struct stat status;
    if (fstat(fileno(file->stream), &status) == 0 && ((status.st_mode & S_ISVTX) != 0) != is_reserved)
        (void)fchmod(fileno(file->stream), (status.st_mode & ALLPERMS) ^ S_ISVTX);
}

void staged_file_reserve(struct staged_file *file) {
    if (file->stream && file->partial_path.count > 0)
        set_reserved(file, true);
}

static bool is_reserved(const char *partial) {
    struct stat status;
    return stat(partial, &status) == 0 && (status.st_mode & S_ISVTX);
}

/* Any other partial file that a dead run has left is removed, not emptied. Where there are no locks its run may be
 * alive after all, and must not write into ours. */
static int create_partial(const struct staged_file *file) {
    const char *partial = file->partial_path.items;
    const bool was_there = access(partial, F_OK) == 0;
    int descriptor = file_lock_open(partial, LOCK_PATIENCE_SECONDS);
    if (descriptor >= 0 && (was_there || lseek(descriptor, 0, SEEK_END) > 0)) {
        const bool removed = unlink(partial) == 0;
        const int cause = errno;
        (void)close(descriptor);
        errno = cause;
        descriptor = removed ? file_lock_open(partial, 0) : -1;
    }
    /* Results that the user has made private stay so. */
    struct stat earlier;
    if (descriptor >= 0 && stat(file->path.items, &earlier) == 0)
        (void)fchmod(descriptor, (earlier.st_mode & ACCESSPERMS) | S_IRUSR | S_IWUSR);
    return descriptor;
}

/* The descriptor is -1 if opening has just failed. */
static bool take_descriptor(struct staged_file *file, int descriptor, const char *path, bytes *problem) {
    file->is_in_use = descriptor < 0 && errno == EWOULDBLOCK;
    if (file->is_in_use)
        bytes_printf(problem, "a run that is still going writes %s", path);
    file->stream = descriptor >= 0 ? fdopen(descriptor, "w") : NULL;
    file->is_terminal = file->stream && isatty(descriptor);
    return check(file->stream, "write", path, problem);
}

bool staged_file_open(struct staged_file *file, const char *path, bytes *problem) {
    *file = staged_file_named(path);
    if (file->partial_path.count > 0 && is_reserved(file->partial_path.items)) {
        file->is_in_use = true;
        bytes_printf(problem,
                     "%s belongs to a run that has written a checkpoint and is not finished; resume that run, "
                     "choose another path, or remove the file",
                     file->partial_path.items);
        return false;
    }
    return take_descriptor(file, file->partial_path.count > 0 ? create_partial(file) : open_special(path), path,
                           problem);
}

bool staged_file_find(const char *path, const struct file_mark *mark, bytes *source, bytes *problem) {
    struct staged_file file = staged_file_named(path);
    bool found = false;
    for (int i = file.partial_path.count > 0 ? 0 : 2; i < 4 && !found; i++) {
        source->count = 0;
        bytes_printf(source, "%s%s", i < 2 ? file.path.items : mark->path, i % 2 == 0 ? ".partial" : "");
        struct hash_stream *hash = hash_stream_new();
        found = hash_stream_add_file(hash, bytes_text(source), mark->size, NULL) == mark->size &&
                hash_stream_value(hash) == mark->checksum && access(source->items, R_OK) == 0;
        free(hash);
    }
    staged_file_free(&file);
    if (!found)
        bytes_printf(problem, "cannot continue %s: the %llu bytes that the run had written to %s are gone or changed",
                     path, (unsigned long long)mark->size, mark->path);
    return found;
}

bool is_same_file(const char *a, const char *b) {
    struct stat left;
    struct stat right;
    return stat(a, &left) == 0 && stat(b, &right) == 0 && left.st_dev == right.st_dev && left.st_ino == right.st_ino;
}

/* Opens the partial file itself, and cuts off what was written after the mark. */
static bool inherit_partial(struct staged_file *file, const char *path, uint64_t size, bytes *problem) {
    *file = staged_file_named(path);
    file->is_inherited = true;
    return take_descriptor(file, file_lock_open(file->partial_path.items, LOCK_PATIENCE_SECONDS), path, problem) &&
           check(ftruncate(fileno(file->stream), (off_t)size) == 0 && fseek(file->stream, 0, SEEK_END) == 0, "write",
                 path, problem);
}

/* Any source but the partial file is copied: it may be a finished run's result, which must outlast a failure of this.
 */
bool staged_file_continue(struct staged_file *file, const char *path, const char *source, const struct file_mark *mark,
                          bytes *problem) {
    struct staged_file named = staged_file_named(path);
    const bool in_place = is_same_file(source, bytes_text(&named.partial_path));
    staged_file_free(&named);
    if (!(in_place ? inherit_partial(file, path, mark->size, problem) : staged_file_open(file, path, problem)))
        return false;
    file->hash = hash_stream_new();
    file->hashed = file->size = hash_stream_add_file(file->hash, source, mark->size, in_place ? NULL : file->stream);
    if (!staged_file_flush(file, problem))
        return false;
    if (file->size == mark->size && hash_stream_value(file->hash) == mark->checksum)
        return true;
    bytes_printf(problem, "cannot continue %s: %s has just changed", path, source);
    return false;
}

static bool write_all(int descriptor, const char *data, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t written = write(descriptor, data + done, size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(written, 0);
    }
    return true;
}

static uint64_t unwritten_offset(const struct staged_file *file) {
    return file->size - (file->held_end - file->unwritten);
}

static uint64_t piece_end(uint64_t offset) {
    return ROUND_UP(offset + 1, PIECE_BYTES);
}

/* After a write has failed, no other is tried, so that the file has no gap. */
static bool write_up_to(struct staged_file *file, uint64_t end) {
    const uint64_t offset = unwritten_offset(file);
    if (end > offset && file->write_error == 0) {
        const char *data = file->held.items + file->unwritten;
        if (file->hash && file->hashed == offset) {
            hash_stream_add(file->hash, data, end - offset);
            file->hashed = end;
        }
        file->write_error = write_all(fileno(file->stream), data, end - offset) ? 0 : errno;
    }
    file->unwritten += end - offset;
    if (file->unwritten == file->held_end)
        file->unwritten = file->held_end = 0;
    errno = file->write_error;
    return file->write_error == 0;
}

bool staged_file_drain(struct staged_file *file, bytes *problem) {
    return check(write_up_to(file, file->size), "write", file->path.items, problem);
}

bool staged_file_write_piece(struct staged_file *file, bytes *problem) {
    return check(write_up_to(file, MIN(file->size, piece_end(unwritten_offset(file)))), "write", file->path.items,
                 problem);
}

bool staged_file_catch_up(struct staged_file *file, bytes *problem) {
    if (file->is_terminal)
        return staged_file_drain(file, problem);
    file->due = piece_end(file->size);
    const bool is_written = check(write_up_to(file, MAX(file->due - PIECE_BYTES, unwritten_offset(file))), "write",
                                  file->path.items, problem);
    vector_drop_first(file->held.items, &file->held_end, file->unwritten, 1);
    file->unwritten = 0;
    return is_written;
}

bool staged_file_write(struct staged_file *file, const void *data, size_t size, bytes *problem) {
    bool is_written = true;
    for (size_t done = 0; done < size && is_written; done += PIECE_BYTES) {
        bytes_append(staged_file_buffer(file), (const char *)data + done, MIN(size - done, PIECE_BYTES));
        is_written = staged_file_add(file, problem);
    }
    return is_written;
}

bool staged_file_seek(struct staged_file *file, uint64_t offset, bytes *problem) {
    if (!staged_file_drain(file, problem))
        return false;
    if (offset == file->size)
        return true;
    file->size = offset;
    return check(lseek(fileno(file->stream), (off_t)offset, SEEK_SET) >= 0, "write", file->path.items, problem);
}

/* A path alone could lead to another file in another process, as in a container with a /tmp of its own. */
static void print_identity(int descriptor, bytes *text) {
    struct stat status = {0};
    (void)fstat(descriptor, &status);
    bytes_printf(text, "%" PRIu64 ":%" PRIu64 " ", (uint64_t)status.st_dev, (uint64_t)status.st_ino);
}

bool staged_file_invite(struct staged_file *file, bytes *invitation) {
    char *absolute = file->partial_path.count > 0 ? realpath(file->partial_path.items, NULL) : NULL;
    if (!absolute)
        return false;
    file_lock_admit_guests(fileno(file->stream));
    print_identity(fileno(file->stream), invitation);
    bytes_append_text(invitation, absolute);
    free(absolute);
    return true;
}

bool staged_file_join(struct staged_file *file, const char *invitation) {
    const char *partial = strchr(invitation, ' ') + 1;
    const int descriptor = file_lock_open_as_guest(partial);
    if (descriptor < 0)
        return false;
    bytes identity = {0};
    print_identity(descriptor, &identity);
    const bool is_same = strncmp(invitation, identity.items, identity.count) == 0;
    bytes_free(&identity);
    *file = (struct staged_file){is_same ? fdopen(descriptor, "w") : NULL};
    if (!file->stream) {
        (void)close(descriptor);
        return false;
    }
    bytes_append(&file->path, partial, strlen(partial) - strlen(".partial"));
    bytes_text(&file->path);
    return true;
}

/* From the first bytes that other processes wrote. */
static bool hash_the_rest(struct staged_file *file) {
    char piece[PIECE_BYTES];
    while (file->hashed < file->size) {
        const ssize_t size =
            pread(fileno(file->stream), piece, MIN(sizeof piece, file->size - file->hashed), (off_t)file->hashed);
        if (size <= 0)
            return false;
        hash_stream_add(file->hash, piece, (size_t)size);
        file->hashed += (uint64_t)size;
    }
    return true;
}

bool staged_file_mark(struct staged_file *file, struct file_mark *mark, bytes *problem) {
    /* The run may be resumed from another folder. */
    char *absolute = realpath(file->partial_path.items, NULL);
    if (absolute) {
        file->path.count = 0;
        bytes_append(&file->path, absolute, strlen(absolute) - strlen(".partial"));
    }
    free(absolute);
    const bool is_durable = staged_file_flush(file, problem) && hash_the_rest(file) && fsync(fileno(file->stream)) == 0;
    *mark = (struct file_mark){mark->name, bytes_text(&file->path), file->size, hash_stream_value(file->hash)};
    return check(is_durable, "write", file->path.items, problem);
}

bool staged_file_has_predecessor(const struct staged_file *file) {
    return file->partial_path.count > 0 && access(file->path.items, F_OK) == 0;
}

bool staged_file_flush(struct staged_file *file, bytes *problem) {
    if (!file->stream)
        return true;
    if (!staged_file_drain(file, problem))
        return false;
    /* NFS reports a failed write only when a descriptor is closed. Ours must stay open, since it holds the lock. */
    const bool flushed = fflush(file->stream) == 0 && !ferror(file->stream) && close(dup(fileno(file->stream))) == 0;
    return check(flushed, "write", file->path.items, problem);
}

static bool rename_partial(struct staged_file *file, bytes *problem) {
    const int descriptor = fileno(file->stream);
    if (!path_names_descriptor(file->partial_path.items, descriptor)) {
        bytes_printf(problem, "cannot write %s: %s was removed or replaced during the run", file->path.items,
                     file->partial_path.items);
        return false;
    }
    /* Or a crash of the machine could lose the old file and the new one. */
    const bool is_safe = !staged_file_has_predecessor(file) || fdatasync(descriptor) == 0 || errno == EINVAL;
    if (!check(is_safe && rename(file->partial_path.items, file->path.items) == 0, "write", file->path.items, problem))
        return false;
    set_reserved(file, false);
    return true;
}

bool staged_file_publish(struct staged_file *file, bytes *problem) {
    if (!file->stream)
        return true;
    if (!staged_file_flush(file, problem) || (file->partial_path.count > 0 && !rename_partial(file, problem)))
        return false;
    staged_file_close(file);
    return true;
}

void staged_file_discard(struct staged_file *file) {
    if (file->stream && !file->is_inherited && file->partial_path.count > 0 &&
        path_names_descriptor(file->partial_path.items, fileno(file->stream)))
        (void)unlink(file->partial_path.items);
    staged_file_close(file);
}

void staged_file_close(struct staged_file *file) {
    if (file->stream) {
        (void)write_up_to(file, file->size);
        (void)fclose(file->stream);
    }
    bytes_free(&file->held);
    file->stream = NULL;
}

void staged_file_free(struct staged_file *file) {
    staged_file_close(file);
    free(file->hash);
    bytes_free(&file->path);
    bytes_free(&file->partial_path);
}

bool make_folders(const char *path, bytes *problem) {
    bytes folder = {0};
    bool made = true;
    for (size_t i = 0; made && (i == 0 || path[i - 1] != '\0'); i++) {
        if ((path[i] == '/' && i > 0) || path[i] == '\0')
            made = mkdir(bytes_text(&folder), 0777) == 0 || errno == EEXIST;
        bytes_append_char(&folder, path[i]);
    }
    check(made, "create the folder", path, problem);
    bytes_free(&folder);
    return made;
}
