/* Runs that show which ranks write, and runs in which some cannot. */
#include "support/program.h"

/* Linux counts the bytes that a shell's children have written, once they have ended. */
struct outcome run_counting_writes(int ranks, const char *command) {
    file_write("count.sh",
               "\"$@\" > /dev/null && sed -n 's/^wchar: //p' /proc/$$/io > written-$OMPI_COMM_WORLD_RANK\n");
    return run_shell("%s sh count.sh %s", launcher(ranks), command);
}

size_t bytes_written_by(int rank) {
    return strtoul(file_read(text_format("written-%d", rank)), NULL, 10);
}

/* The limit is on offsets, in blocks of 512 bytes, and leaves room for what MPI maps. */
struct outcome run_with_full_disk_on_later_ranks(int ranks, const char *command) {
    file_write("limit.sh", "trap '' XFSZ\n[ $OMPI_COMM_WORLD_RANK = 0 ] || ulimit -f 20000\nexec \"$@\"\n");
    return run_shell("%s sh limit.sh %s", launcher(ranks), command);
}
