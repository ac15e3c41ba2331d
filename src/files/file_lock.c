#include "files/file_lock.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/stat.h>
#include <unistd.h>

enum { RETRY_MICROSECONDS = 20000 };

static void close_keeping_errno(int descriptor) {
    const int cause = errno;
    (void)close(descriptor);
    errno = cause;
}

int descriptor_above_standard(int descriptor) {
    if (descriptor < 0 || descriptor > STDERR_FILENO)
        return descriptor;
    const int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close_keeping_errno(descriptor);
    return moved;
}

bool path_names_descriptor(const char *path, int descriptor) {
    struct stat named;
    struct stat opened;
    return stat(path, &named) == 0 && fstat(descriptor, &opened) == 0 && named.st_dev == opened.st_dev &&
           named.st_ino == opened.st_ino;
}

static bool is_held_by_another(int descriptor) {
    const struct flock whole_file = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    return fcntl(descriptor, F_OFD_SETLK, &whole_file) != 0 && (errno == EAGAIN || errno == EACCES);
}

/* The lock covers bytes that no file has, too. Guests share the last of those, which keeps others out just as well. */
static void lock_guests_byte(int descriptor, short type) {
    const struct flock byte = {.l_type = type, .l_whence = SEEK_SET, .l_start = INT64_MAX};
    (void)fcntl(descriptor, F_OFD_SETLK, &byte);
}

void file_lock_admit_guests(int descriptor) {
    lock_guests_byte(descriptor, F_UNLCK);
}

int file_lock_open_as_guest(const char *path) {
    const int descriptor = descriptor_above_standard(open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC));
    if (descriptor >= 0)
        lock_guests_byte(descriptor, F_RDLCK);
    return descriptor;
}

int file_lock_open(const char *path, double patience) {
    const double deadline = clock_seconds() + patience;
    for (;;) {
        const int descriptor = descriptor_above_standard(open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666));
        if (descriptor < 0)
            return -1;
        /* The last holder may have renamed the file between this opening and this locking. */
        if (!is_held_by_another(descriptor) && path_names_descriptor(path, descriptor))
            return descriptor;
        (void)close(descriptor);
        if (clock_seconds() >= deadline) {
            errno = EWOULDBLOCK;
            return -1;
        }
        usleep(RETRY_MICROSECONDS);
    }
}
