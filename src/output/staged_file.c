#include "output/staged_file.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static bool check(bool done, const char *action, const char *path, bytes *problem) {
    if (!done && problem->count == 0)
        bytes_printf(problem, "cannot %s %s: %s", action, path, strerror(errno));
    return done;
}

/* The descriptor of stdout or stderr if the path leads there, as /dev/stdout does; or else 0. */
static int standard_stream_at(const char *path) {
    struct stat named;
    struct stat standard;
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO && stat(path, &named) == 0; descriptor++)
        if (fstat(descriptor, &standard) == 0 && named.st_dev == standard.st_dev && named.st_ino == standard.st_ino)
            return descriptor;
    return 0;
}

static FILE *open_afresh(const char *path) {
    const int standard = standard_stream_at(path);
    return standard ? fdopen(dup(standard), "w") : fopen(path, "we");
}

static void name_file(struct staged_file *file, const char *path) {
    *file = (struct staged_file){0};
    struct stat status;
    const bool is_special = (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) || standard_stream_at(path);
    /* A link stays a link. */
    char *target = is_special ? NULL : realpath(path, NULL);
    bytes_append_text(&file->path, target ? target : path);
    bytes_text(&file->path);
    free(target);
    if (!is_special)
        bytes_printf(&file->partial_path, "%s.partial", file->path.items);
}

bool staged_file_open(struct staged_file *file, const char *path, bytes *problem) {
    name_file(file, path);
    file->stream = open_afresh(file->partial_path.count > 0 && path[0] ? file->partial_path.items : path);
    return check(file->stream, "write", path, problem);
}

bool staged_file_find(const char *path, const struct file_mark *mark, bytes *source, bytes *problem) {
    struct staged_file file;
    name_file(&file, path);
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

bool staged_file_continue(struct staged_file *file, const char *path, const char *source, const struct file_mark *mark,
                          bytes *problem) {
    name_file(file, path);
    const char *partial = file->partial_path.count > 0 ? file->partial_path.items : path;
    if (partial != path && is_same_file(source, path) &&
        !check(rename(file->path.items, partial) == 0, "write", path, problem))
        return false;
    const bool in_place = access(source, F_OK) != 0 || is_same_file(source, partial);
    file->stream = !in_place                                   ? open_afresh(partial)
                   : truncate(partial, (off_t)mark->size) == 0 ? fopen(partial, "ae")
                                                               : NULL;
    if (!check(file->stream, "write", path, problem))
        return false;
    file->hash = hash_stream_new();
    file->size =
        hash_stream_add_file(file->hash, in_place ? partial : source, mark->size, in_place ? NULL : file->stream);
    return check(file->size == mark->size, "write", path, problem);
}

bool staged_file_mark(struct staged_file *file, struct file_mark *mark, bytes *problem) {
    /* The run may be resumed from another folder. */
    char *absolute = realpath(file->partial_path.items, NULL);
    if (absolute) {
        file->path.count = 0;
        bytes_append(&file->path, absolute, strlen(absolute) - strlen(".partial"));
    }
    free(absolute);
    *mark = (struct file_mark){mark->name, bytes_text(&file->path), file->size, hash_stream_value(file->hash)};
    return check(fflush(file->stream) == 0 && fsync(fileno(file->stream)) == 0, "write", file->path.items, problem);
}

bool staged_file_write(struct staged_file *file, const void *data, size_t size, bytes *problem) {
    file->size += size;
    if (file->hash && size > 0)
        hash_stream_add(file->hash, data, size);
    return check(size == 0 || fwrite_unlocked(data, size, 1, file->stream) == 1, "write", file->path.items, problem);
}

bool staged_file_close(struct staged_file *file, bytes *problem) {
    FILE *stream = file->stream;
    file->stream = NULL;
    return check(!stream || fclose(stream) == 0, "write", file->path.items, problem);
}

bool staged_file_publish(struct staged_file *file, bytes *problem) {
    return staged_file_close(file, problem) &&
           check(file->partial_path.count == 0 || rename(file->partial_path.items, file->path.items) == 0, "write",
                 file->path.items, problem);
}

void staged_file_free(struct staged_file *file) {
    if (file->stream)
        (void)fclose(file->stream);
    free(file->hash);
    bytes_free(&file->path);
    bytes_free(&file->partial_path);
}

bool write_whole_file(const char *path, const bytes *contents, bytes *problem) {
    struct staged_file file;
    const bool written = staged_file_open(&file, path, problem) &&
                         staged_file_write(&file, contents->items, contents->count, problem) &&
                         staged_file_publish(&file, problem);
    staged_file_free(&file);
    return written;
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
