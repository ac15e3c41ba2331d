#include "sweep/descriptors.h"

#include <errno.h>
#include <unistd.h>

bool write_whole(int descriptor, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t piece = write(descriptor, (const char *)data + done, size - done);
        if (piece < 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(piece, 0);
    }
    return true;
}

bool read_from(int descriptor, uint64_t offset, size_t most, bytes *data) {
    enum { LARGEST_PIECE = 256 << 10 };
    for (size_t done = 0; done < most;) {
        const size_t wanted = MIN(most - done, LARGEST_PIECE);
        const ssize_t piece = pread(descriptor, bytes_extend(data, wanted), wanted, (off_t)(offset + done));
        data->count -= wanted - (size_t)MAX(piece, 0);
        done += (size_t)MAX(piece, 0);
        if (piece == 0)
            break;
        if (piece < 0 && errno != EINTR)
            return false;
    }
    return true;
}

bool empty_file(int descriptor) {
    return ftruncate(descriptor, 0) == 0 && lseek(descriptor, 0, SEEK_SET) == 0;
}
