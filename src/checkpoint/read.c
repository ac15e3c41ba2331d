#include "checkpoint/checkpoint.h"
#include "checkpoint/fingerprint.h"
#include "checkpoint/migration.h"
#include "transport/shared_file.h"

struct reading {
    const struct world *world;
    const char *path;
    struct shared_file *file;
    struct lp *lp;
    bytes *problem;
    size_t atomics;                  /* restored */
    const wd_migration **migrations; /* by kind */
    wd_time time;                    /* of the last transition */
    struct workbench bench;
    bytes migrated;
};

static void refuse(const struct reading *reading, const char *fault) {
    if (fault && reading->problem->count == 0)
        bytes_printf(reading->problem, "%s %s", reading->path, fault);
}

static bool all_agree(const struct reading *reading) {
    return !world_any_failed(reading->world, reading->problem->count > 0, reading->problem);
}

static bool read_manifest(const struct reading *reading, struct manifest *manifest) {
    struct preamble preamble = {0};
    bytes *encoded = &manifest->encoded;
    if (reading->world->rank == 0) {
        const uint64_t size = shared_file_size(reading->file);
        shared_file_read(reading->file, 0, &preamble, MIN(size, sizeof preamble));
        refuse(reading, preamble_check(&preamble, size));
        if (reading->problem->count == 0)
            shared_file_read(reading->file, preamble.manifest_offset, bytes_extend(encoded, preamble.manifest_size),
                             preamble.manifest_size);
        bytes_append(encoded, &preamble, sizeof preamble);
    }
    if (!all_agree(reading))
        return false;
    world_broadcast(reading->world, 0, encoded);
    encoded->count -= sizeof preamble;
    memcpy(&preamble, encoded->items + encoded->count, sizeof preamble);
    refuse(reading, manifest_decode(manifest, &preamble));
    return reading->problem->count == 0;
}

static bool check_model(const struct reading *reading, const struct manifest *manifest, const bytes *fingerprint) {
    const struct model *model = lp_population(reading->lp)->model;
    bytes difference = {0};
    if ((reading->world->rank == 0 && !fingerprint_matches(&manifest->fingerprint, fingerprint, &difference)) ||
        !fingerprint_find_migrations(&manifest->fingerprint, model, reading->migrations, &difference)) {
        bytes_printf(reading->problem, "%s is from another run: %s", reading->path, bytes_text(&difference));
    } else if (model->until < manifest->least_until) {
        bytes_printf(reading->problem, "%s has got to time ", reading->path);
        ticks_print(&model->scale, manifest->least_until - 1, reading->problem);
        bytes_append_text(reading->problem, ": give a later --until");
    }
    bytes_free(&difference);
    return all_agree(reading);
}

/* Sorts a chunk's records by the rank that owns them. */
static void read_chunk(const struct reading *reading, struct chunk chunk, bytes *buffer, bytes *outgoing) {
    const struct population *population = lp_population(reading->lp);
    buffer->count = 0;
    if (shared_file_read(reading->file, chunk.offset, bytes_extend(buffer, chunk.size), chunk.size) &&
        hash_bytes(buffer->items, chunk.size) != chunk.checksum)
        bytes_printf(reading->problem, "%s is damaged: the checksum of the %llu bytes from byte %llu is wrong",
                     reading->path, (unsigned long long)chunk.size, (unsigned long long)chunk.offset);
    for (size_t done = 0; done < chunk.size && reading->problem->count == 0;) {
        const struct snapshot_record *record = (const struct snapshot_record *)(buffer->items + done);
        if (chunk.size - done < sizeof *record || record->size < sizeof *record || record->size > chunk.size - done ||
            record->size % 8 != 0 || record->place >= population->model->root->atomics) {
            refuse(reading, "is damaged: a record makes no sense");
            return;
        }
        const uint32_t address = population_address(population, record->place);
        bytes_append(&outgoing[address & ADDRESS_REMOTE ? address & ~ADDRESS_REMOTE : reading->world->rank], record,
                     record->size);
        done += record->size;
    }
}

/* Returns the record as today's version of its atomic's type has it, or NULL. */
static const struct snapshot_record *migrate(struct reading *reading, const struct snapshot_record *record) {
    const struct population *population = lp_population(reading->lp);
    const struct atomic *atomic = population_find(population, record->place);
    const wd_migration *migration = reading->migrations[atomic->behaviour - population->behaviours];
    if (!migration)
        return record;
    reading->migrated.count = 0;
    if (migration_apply(&reading->bench, migration, atomic, record, reading->time, &reading->migrated))
        return (const struct snapshot_record *)reading->migrated.items;
    if (reading->bench.failure.count > 0)
        bytes_printf(reading->problem, "%s cannot be migrated: %s", reading->path, bytes_text(&reading->bench.failure));
    return NULL;
}

static void restore(struct reading *reading, const bytes *records) {
    for (size_t done = 0; done < records->count && reading->problem->count == 0;) {
        const struct snapshot_record *record = (const struct snapshot_record *)(records->items + done);
        const struct snapshot_record *current = migrate(reading, record);
        if (!current || !lp_restore(reading->lp, current))
            refuse(reading, "holds a record that does not fit the model");
        reading->atomics += record->kind == SNAPSHOT_ATOMIC;
        done += record->size;
    }
}

/* Each rank reads its share of the chunks, whoever wrote them, and hands the records on. */
static bool read_records(struct reading *reading, const struct manifest *manifest) {
    const struct world *world = reading->world;
    bytes *outgoing = allocate_zeroed(world->ranks, sizeof *outgoing);
    bytes *incoming = allocate_zeroed(world->ranks, sizeof *incoming);
    bytes buffer = {0};
    reading->time = MAX(manifest->least_until, 1) - 1;
    const size_t turns = ROUND_UP(manifest->chunks.count, world->ranks) / world->ranks;
    for (size_t turn = 0; turn < turns; turn++) {
        if (world->rank * turns + turn < manifest->chunks.count)
            read_chunk(reading, manifest->chunks.items[world->rank * turns + turn], &buffer, outgoing);
        world_exchange(world, outgoing, incoming);
        for (uint32_t rank = 0; rank < world->ranks; rank++)
            restore(reading, &incoming[rank]);
    }
    bytes_free(&buffer);
    world_free_gathered(world, outgoing);
    world_free_gathered(world, incoming);
    if (!all_agree(reading))
        return false;
    refuse(reading, reading->atomics == lp_population(reading->lp)->count ? NULL : "does not hold every atomic once");
    return all_agree(reading);
}

bool checkpoint_read(const struct world *world, const char *path, const bytes *fingerprint, struct lp *lp,
                     struct manifest *manifest, bytes *problem) {
    struct reading reading = {world, path, shared_file_open(world, path, false, problem), lp, problem};
    const struct model *model = lp_population(lp)->model;
    reading.migrations = allocate_zeroed(model->kinds.count, sizeof(const wd_migration *));
    workbench_init(&reading.bench, model);
    const bool restored = read_manifest(&reading, manifest) && check_model(&reading, manifest, fingerprint) &&
                          read_records(&reading, manifest);
    shared_file_close(reading.file);
    workbench_free(&reading.bench);
    bytes_free(&reading.migrated);
    free(reading.migrations);
    if (restored)
        lp_resume(lp, &manifest->cut,
                  world->rank == 0 ? (struct lp_counts){manifest->internal, manifest->external}
                                   : (struct lp_counts){0});
    return restored;
}
