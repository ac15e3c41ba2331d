#include "transport/shared_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

enum { LARGEST_PAGE = 64 << 10 };

static void note_failure(const struct shared_file *file, const char *cause) {
    if (file->problem->count == 0)
        bytes_printf(file->problem, "cannot %s %s: %s", file->writes ? "write" : "read", file->path, cause);
}

static void open_with(struct shared_file *file, int flags) {
    file->descriptor = open(file->path, flags | O_CLOEXEC, 0666);
    if (file->descriptor < 0)
        note_failure(file, strerror(errno));
}

struct shared_file shared_file_create(const struct world *world, const char *path, bytes *problem) {
    struct shared_file file = {path, problem, -1, true};
    if (world->rank == 0)
        open_with(&file, O_WRONLY | O_CREAT | O_EXCL);
    if (world_any_failed(world, problem->count > 0, problem))
        return file;
    if (world->rank != 0)
        open_with(&file, O_WRONLY);
    if (problem->count > 0) {
        char host[HOST_NAME_MAX + 1] = "";
        (void)gethostname(host, HOST_NAME_MAX);
        bytes_printf(problem, ", on rank %u (%s); all ranks must share the folder", world->rank, host);
    }
    world_any_failed(world, problem->count > 0, problem);
    return file;
}

struct shared_file shared_file_open(const char *path, bytes *problem) {
    struct shared_file file = {path, problem, -1, false};
    open_with(&file, O_RDONLY);
    return file;
}

uint64_t shared_file_extent(const struct world *world, uint64_t size) {
    return world->node_ranks == world->ranks ? size : ROUND_UP(size, LARGEST_PAGE);
}

static bool transfer(const struct shared_file *file, uint64_t offset, char *data, size_t size) {
    for (size_t done = 0; done < size && file->problem->count == 0;) {
        const off_t position = (off_t)(offset + done);
        const ssize_t piece = file->writes ? pwrite(file->descriptor, data + done, size - done, position)
                                           : pread(file->descriptor, data + done, size - done, position);
        if (piece > 0)
            done += (size_t)piece;
        else if (piece == 0)
            note_failure(file, file->writes ? "the disk takes no more" : "it ends too soon");
        else if (errno != EINTR)
            note_failure(file, strerror(errno));
    }
    return file->problem->count == 0;
}

bool shared_file_write(const struct shared_file *file, uint64_t offset, const void *data, size_t size) {
    return transfer(file, offset, (char *)data, size);
}

bool shared_file_read(const struct shared_file *file, uint64_t offset, void *data, size_t size) {
    return transfer(file, offset, data, size);
}

uint64_t shared_file_size(const struct shared_file *file) {
    const off_t size = file->descriptor < 0 ? 0 : lseek(file->descriptor, 0, SEEK_END);
    return (uint64_t)MAX(size, 0);
}

void shared_file_close(const struct shared_file *file) {
    if (file->descriptor < 0)
        return;
    if (file->writes && fsync(file->descriptor) != 0)
        note_failure(file, strerror(errno));
    if (close(file->descriptor) != 0)
        note_failure(file, strerror(errno));
}
