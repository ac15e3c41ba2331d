#include "checkpoint/checkpoint.h"
#include "output/totals.h"
#include "transport/shared_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <unistd.h>

enum { CHUNK_SIZE = 1 << 20 };

struct chunk_writer {
    struct shared_file *file;
    uint64_t offset;
    bytes records;
    bytes index; /* of struct chunk */
};

static void write_chunk(struct chunk_writer *writer) {
    const struct chunk chunk = {writer->offset, writer->records.count,
                                hash_bytes(writer->records.items, writer->records.count)};
    bytes_append(&writer->index, &chunk, sizeof chunk);
    shared_file_write(writer->file, chunk.offset, writer->records.items, chunk.size);
    writer->offset += chunk.size;
    writer->records.count = 0;
}

static void write_chunk_if_full(void *writer) {
    if (((struct chunk_writer *)writer)->records.count >= CHUNK_SIZE)
        write_chunk(writer);
}

/* Returns where the records end. */
static uint64_t write_records(const struct world *world, struct shared_file *file, struct lp *lp,
                              struct manifest *manifest) {
    uint64_t size = lp_snapshot_size(lp);
    struct chunk_writer writer = {file, sizeof(struct preamble) + world_sum_before(world, size)};
    lp_snapshot(lp, &writer.records, write_chunk_if_full, &writer);
    if (writer.records.count > 0)
        write_chunk(&writer);
    bytes *indices = world_gather(world, &writer.index);
    for (uint32_t rank = 0; indices && rank < world->ranks; rank++)
        for (size_t i = 0; i < indices[rank].count / sizeof(struct chunk); i++)
            VECTOR_PUSH(manifest->chunks) = ((const struct chunk *)indices[rank].items)[i];
    world_free_gathered(world, indices);
    bytes_free(&writer.records);
    bytes_free(&writer.index);
    world_sum(world, &size, 1);
    return sizeof(struct preamble) + size;
}

static void describe_cut(const struct world *world, struct lp *lp, struct manifest *manifest) {
    const struct totals totals = totals_gather(world, totals_of(lp));
    manifest->internal = totals.counts.internal;
    manifest->external = totals.counts.external;
    manifest->least_until = totals.counts.internal > 0 ? totals.last_transition + 1 : 0;
    manifest->cut = lp_cut(lp);
}

static void make_current(const char *partial, const char *path, bytes *problem) {
    bytes folder = {0};
    bytes_append_text(&folder, path);
    bytes_text(&folder);
    const int descriptor = open(dirname(folder.items), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    /* Some file systems cannot sync a folder. */
    if (rename(partial, path) != 0 || (fsync(descriptor) != 0 && errno != EINVAL))
        bytes_printf(problem, "cannot write %s: %s", path, strerror(errno));
    (void)close(descriptor);
    bytes_free(&folder);
}

bool checkpoint_write(const struct world *world, const char *path, struct lp *lp, struct manifest *manifest,
                      bytes *problem) {
    bytes partial = {0};
    bytes_printf(&partial, "%s.partial", path);
    if (world->rank == 0)
        (void)unlink(bytes_text(&partial));
    describe_cut(world, lp, manifest);
    struct shared_file *file = shared_file_open(world, bytes_text(&partial), true, problem);
    const uint64_t end = write_records(world, file, lp, manifest);
    if (world->rank == 0) {
        const struct preamble preamble = manifest_encode(manifest, end);
        shared_file_write(file, end, manifest->encoded.items, manifest->encoded.count);
        shared_file_write(file, 0, &preamble, sizeof preamble);
    }
    shared_file_close(file);
    const bool failed = world_any_failed(world, problem->count > 0, problem);
    if (world->rank == 0 && failed)
        (void)unlink(partial.items);
    else if (world->rank == 0)
        make_current(partial.items, path, problem);
    bytes_free(&partial);
    return !world_any_failed(world, problem->count > 0, problem);
}
