#include "base/hash.h"
#include "checkpoint/checkpoint.h"
#include "checkpoint/folder.h"
#include "checkpoint/trial.h"
#include "output/totals.h"

enum { CHUNK_SIZE = 1 << 20, TRIED_OF_A_TYPE = 16 };

struct chunk_writer {
    const struct shared_file *file;
    uint64_t offset;
    bytes records;
    size_t seen; /* how much of those the trials have been offered */
    struct trial_inputs *trial_inputs;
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

static void take_record(void *argument) {
    struct chunk_writer *writer = argument;
    trial_inputs_offer(writer->trial_inputs, (const struct snapshot_record *)(writer->records.items + writer->seen));
    if (writer->records.count >= CHUNK_SIZE)
        write_chunk(writer);
    writer->seen = writer->records.count;
}

/* Gives the first rank all ranks' bytes, joined in their order. */
static bytes gather_joined(const struct world *world, const bytes *own) {
    bytes joined = {0};
    bytes *gathered = world_gather(world, own);
    for (uint32_t rank = 0; gathered && rank < world->ranks; rank++)
        bytes_append_all(&joined, &gathered[rank]);
    world_free_gathered(world, gathered);
    return joined;
}

/* Returns where the manifest can start. The first rank's part of the file begins with the preamble. */
static uint64_t write_records(const struct world *world, const struct shared_file *file, struct lp *lp,
                              struct trial_inputs *trial_inputs, struct manifest *manifest) {
    const uint64_t start = world->rank == 0 ? sizeof(struct preamble) : 0;
    uint64_t extent = shared_file_extent(world, start + lp_snapshot_size(lp));
    struct chunk_writer writer = {file, start + world_sum_before(world, extent), .trial_inputs = trial_inputs};
    lp_snapshot(lp, &writer.records, take_record, &writer);
    if (writer.records.count > 0)
        write_chunk(&writer);
    const bytes index = gather_joined(world, &writer.index);
    manifest->chunks.items = (struct chunk *)index.items;
    manifest->chunks.count = index.count / sizeof(struct chunk);
    bytes_free(&writer.records);
    bytes_free(&writer.index);
    world_sum(world, &extent, 1);
    return extent;
}

static void add_trials(const struct world *world, const struct trial_inputs *inputs, struct crash_guard *guard,
                       struct manifest *manifest) {
    struct workbench bench;
    bytes own = {0};
    workbench_init(&bench, inputs->population->model, guard);
    /* A trial may lead a copy into a state that no run reaches. Only the guard makes a crash there harmless. */
    if (guard)
        trials_record(&bench, inputs, manifest_time(manifest), &own);
    workbench_free(&bench);
    manifest->trials = gather_joined(world, &own);
    bytes_free(&own);
}

static void describe_cut(const struct world *world, struct lp *lp, struct manifest *manifest) {
    const struct totals totals = totals_gather(world, totals_of(lp));
    manifest->internal = totals.counts.internal;
    manifest->external = totals.counts.external;
    manifest->confluent = totals.counts.confluent;
    manifest->least_until = totals.counts.internal + totals.counts.confluent > 0 ? totals.last_transition + 1 : 0;
    manifest->until = lp_population(lp)->model->until;
    manifest->cut = lp_cut(lp);
}

bool checkpoint_write(const struct world *world, const char *folder, struct lp *lp, struct crash_guard *guard,
                      struct manifest *manifest, bytes *problem) {
    describe_cut(world, lp, manifest);
    struct trial_inputs trial_inputs = {lp_population(lp), MAX(TRIED_OF_A_TYPE / world->ranks, 1)};
    struct partial_checkpoint partial = partial_checkpoint_begin(world, folder, problem);
    const uint64_t end = write_records(world, &partial.file, lp, &trial_inputs, manifest);
    add_trials(world, &trial_inputs, guard, manifest);
    trial_inputs_free(&trial_inputs);
    if (world->rank == 0) {
        const struct preamble preamble = manifest_encode(manifest, end);
        shared_file_write(&partial.file, end, manifest->encoded.items, manifest->encoded.count);
        shared_file_write(&partial.file, 0, &preamble, sizeof preamble);
    }
    return partial_checkpoint_publish(&partial);
}
