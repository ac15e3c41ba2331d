#include "checkpoint/checkpoint.h"
#include "checkpoint/fingerprint.h"
#include "checkpoint/hand_over.h"
#include "checkpoint/migration.h"
#include "transport/shared_file.h"

struct reading {
    const struct world *world;
    const char *path;
    struct shared_file *file;
    struct lp *lp;
    bytes *problem;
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

static void read_chunk(const struct reading *reading, struct chunk chunk, bytes *buffer, struct hand_over *hand_over) {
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
        hand_over_add(hand_over, record);
        done += record->size;
    }
}

/* Returns the record as today's version of its atomic's type has it, or NULL. */
static const struct snapshot_record *migrate(void *argument, const struct snapshot_record *record) {
    struct reading *reading = argument;
    const struct population *population = lp_population(reading->lp);
    const struct atomic *atomic = population_find(population, record->place);
    const wd_migration *migration = reading->migrations[atomic->behaviour - population->behaviours];
    if (!migration)
        return record;
    reading->migrated.count = 0;
    if (migration_apply(&reading->bench, migration, atomic, record, reading->time, &reading->migrated))
        return (const struct snapshot_record *)reading->migrated.items;
    if (reading->bench.failure.count > 0 && reading->problem->count == 0)
        bytes_printf(reading->problem, "%s cannot be migrated: %s", reading->path, bytes_text(&reading->bench.failure));
    return NULL;
}

/* Each rank reads its share of the chunks, whoever wrote them, and hands the records on. */
static bool read_records(struct reading *reading, const struct manifest *manifest) {
    const struct world *world = reading->world;
    struct hand_over hand_over = hand_over_begin(world, reading->lp);
    hand_over.update = migrate;
    hand_over.update_argument = reading;
    bytes buffer = {0};
    reading->time = MAX(manifest->least_until, 1) - 1;
    const size_t turns = ROUND_UP(manifest->chunks.count, world->ranks) / world->ranks;
    for (size_t turn = 0; turn < turns; turn++) {
        if (world->rank * turns + turn < manifest->chunks.count)
            read_chunk(reading, manifest->chunks.items[world->rank * turns + turn], &buffer, &hand_over);
        hand_over_exchange(&hand_over);
    }
    bytes_free(&buffer);
    const char *fault = hand_over_end(&hand_over);
    /* A damaged chunk on one rank is the cause of what other ranks miss. */
    if (!all_agree(reading))
        return false;
    refuse(reading, fault);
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
