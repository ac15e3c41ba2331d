#include "transport/shared_file.h"

#include "transport/communicator.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct shared_file {
    const char *path;
    bool writes;
    bytes *problem;
    MPI_File handle;
    int descriptor;
};

static void note_failure(const struct shared_file *file, const char *cause) {
    if (file->problem->count == 0)
        bytes_printf(file->problem, "cannot %s %s: %s", file->writes ? "write" : "read", file->path, cause);
}

/* MPI's own texts, such as "MPI_ERR_OTHER: known error not in list", say less than the system's. */
static void check_mpi(const struct shared_file *file, int code) {
    char text[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    const int cause = errno;
    if (code != MPI_SUCCESS && MPI_Error_string(code, text, &length) == MPI_SUCCESS)
        note_failure(file, cause == ENOSPC || cause == EDQUOT || cause == EFBIG ? strerror(cause) : text);
}

struct shared_file *shared_file_open(const struct world *world, const char *path, bool writes, bytes *problem) {
    struct shared_file *file = allocate(sizeof *file);
    *file = (struct shared_file){path, writes, problem, MPI_FILE_NULL, -1};
    if (world->communicator)
        check_mpi(file, MPI_File_open(world->communicator->all, path,
                                      writes ? MPI_MODE_CREATE | MPI_MODE_WRONLY : MPI_MODE_RDONLY, MPI_INFO_NULL,
                                      &file->handle));
    else
        file->descriptor = open(path, (writes ? O_CREAT | O_WRONLY : O_RDONLY) | O_CLOEXEC, 0666);
    if (!world->communicator && file->descriptor < 0)
        note_failure(file, strerror(errno));
    return file;
}

static ssize_t transfer_piece(const struct shared_file *file, uint64_t offset, char *data, int size) {
    errno = 0;
    if (file->descriptor >= 0)
        return file->writes ? pwrite(file->descriptor, data, (size_t)size, (off_t)offset)
                            : pread(file->descriptor, data, (size_t)size, (off_t)offset);
    MPI_Status status = {0};
    check_mpi(file, file->writes ? MPI_File_write_at(file->handle, (MPI_Offset)offset, data, size, MPI_BYTE, &status)
                                 : MPI_File_read_at(file->handle, (MPI_Offset)offset, data, size, MPI_BYTE, &status));
    int done = 0;
    MPI_Get_count(&status, MPI_BYTE, &done);
    return done <= size ? done : 0;
}

static bool transfer(const struct shared_file *file, uint64_t offset, char *data, size_t size) {
    for (size_t done = 0; done < size && file->problem->count == 0;) {
        const ssize_t piece = transfer_piece(file, offset + done, data + done, (int)MIN(size - done, LARGEST_PIECE));
        if (piece <= 0)
            note_failure(file, errno ? strerror(errno) : file->writes ? "the disk takes no more" : "it ends too soon");
        done += (size_t)piece;
    }
    return file->problem->count == 0;
}

bool shared_file_write(struct shared_file *file, uint64_t offset, const void *data, size_t size) {
    return transfer(file, offset, (char *)data, size);
}

bool shared_file_read(struct shared_file *file, uint64_t offset, void *data, size_t size) {
    return transfer(file, offset, data, size);
}

uint64_t shared_file_size(const struct shared_file *file) {
    MPI_Offset size = 0;
    if (file->handle != MPI_FILE_NULL)
        check_mpi(file, MPI_File_get_size(file->handle, &size));
    else if (file->descriptor >= 0)
        size = lseek(file->descriptor, 0, SEEK_END);
    return (uint64_t)MAX(size, 0);
}

void shared_file_close(struct shared_file *file) {
    if (file->handle != MPI_FILE_NULL && file->writes)
        check_mpi(file, MPI_File_sync(file->handle));
    if (file->handle != MPI_FILE_NULL)
        check_mpi(file, MPI_File_close(&file->handle));
    if (file->descriptor >= 0 && file->writes && fsync(file->descriptor) != 0)
        note_failure(file, strerror(errno));
    if (file->descriptor >= 0 && close(file->descriptor) != 0)
        note_failure(file, strerror(errno));
    free(file);
}
