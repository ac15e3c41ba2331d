#include "output/staged_file.h"

#include <errno.h>
#include <sys/stat.h>

static bool check(bool done, const char *action, const char *path, bytes *problem) {
    if (!done && problem->count == 0)
        bytes_printf(problem, "cannot %s %s: %s", action, path, strerror(errno));
    return done;
}

bool staged_file_open(struct staged_file *file, const char *path, bytes *problem) {
    *file = (struct staged_file){0};
    struct stat status;
    const bool is_special = stat(path, &status) == 0 && !S_ISREG(status.st_mode);
    /* A link stays a link. */
    char *target = is_special ? NULL : realpath(path, NULL);
    bytes_append_text(&file->path, target ? target : path);
    free(target);
    bytes_text(&file->path);
    if (!is_special)
        bytes_printf(&file->partial_path, "%s.partial", file->path.items);
    errno = ENOENT;
    file->stream = path[0] ? fopen(is_special ? path : file->partial_path.items, "we") : NULL;
    return check(file->stream, "write", path, problem);
}

bool staged_file_write(struct staged_file *file, const void *data, size_t size, bytes *problem) {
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
