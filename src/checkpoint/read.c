#include "base/hash.h"
#include "checkpoint/checkpoint.h"
#include "checkpoint/fingerprint.h"
#include "checkpoint/folder.h"
#include "checkpoint/hand_over.h"
#include "checkpoint/migration.h"
#include "checkpoint/opening.h"
#include "checkpoint/trial.h"
#include "model/cursor.h"

struct reading {
    const struct world *world;
    bytes *problem;
    bytes path;
    struct shared_file file;
    struct manifest *manifest;

    struct lp *lp;
    struct model model;              /* as at the checkpoint, when the run may have had another `until` */
    const wd_migration **migrations; /* by kind */
    struct workbench bench;
    bytes migrated;
    uint64_t unrestored; /* a sum over this rank's atomics, from which each is taken when its record comes */
};

static void refuse(const struct reading *reading, const char *fault) {
    if (fault && reading->problem->count == 0)
        bytes_printf(reading->problem, "%s %s", reading->path.items, fault);
}

static bool all_agree(const struct reading *reading) {
    return !world_any_failed(reading->world, reading->problem->count > 0, reading->problem);
}

/* Leaves the encoded manifest, followed by the preamble. */
static void read_encoded_manifest(struct reading *reading) {
    bytes *encoded = &reading->manifest->encoded;
    struct preamble preamble = {0};
    const struct shared_file file = shared_file_open(reading->path.items, reading->problem);
    const uint64_t size = shared_file_size(&file);
    shared_file_read(&file, 0, &preamble, MIN(size, sizeof preamble));
    refuse(reading, preamble_check(&preamble, size));
    if (reading->problem->count == 0)
        shared_file_read(&file, preamble.manifest_offset, bytes_extend(encoded, preamble.manifest_size),
                         preamble.manifest_size);
    bytes_append(encoded, &preamble, sizeof preamble);
    shared_file_close(&file);
}

bool checkpoint_read_manifest(const struct world *world, const char *folder, struct manifest *manifest,
                              bytes *problem) {
    struct reading reading = {world, problem, .manifest = manifest};
    checkpoint_path(folder, &reading.path);
    if (world->rank == 0)
        read_encoded_manifest(&reading);
    if (all_agree(&reading)) {
        struct preamble preamble;
        world_broadcast(world, 0, &manifest->encoded);
        manifest->encoded.count -= sizeof preamble;
        memcpy(&preamble, manifest->encoded.items + manifest->encoded.count, sizeof preamble);
        refuse(&reading, manifest_decode(manifest, &preamble));
    }
    bytes_free(&reading.path);
    return problem->count == 0;
}

static bool is_cut_valid(const struct cut *cut, const struct model *model) {
    for (size_t i = 0; i < cut->chain.count; i++) {
        const struct chain_run run = cut->chain.items[i];
        const uint32_t beat = place_beat(run.place);
        const bool starts_round = model->root->holds_parallel && i == 0 && run.count == 1 && beat > 0 &&
                                  !beat_is_for_transitions(beat) && beat / 2 <= MOST_ROUNDS;
        if ((run.place >= model->root->atomics && !starts_round) || run.count == 0 ||
            (i > 0 && run.place > cut->chain.items[i - 1].place))
            return false;
    }
    return cut->tick >= 0;
}

static bool check_model(const struct reading *reading, const char *model_path) {
    const struct manifest *manifest = reading->manifest;
    const struct model *model = lp_population(reading->lp)->model;
    bytes difference = {0};
    if ((reading->world->rank == 0 &&
         !fingerprint_matches(&manifest->fingerprint, manifest->format, model, model_path, &difference)) ||
        !fingerprint_find_migrations(&manifest->fingerprint, model, reading->migrations, &difference)) {
        bytes_printf(reading->problem, "%s is from another run: %s", reading->path.items, bytes_text(&difference));
    } else if (model->until < manifest->least_until) {
        bytes_printf(reading->problem, "%s has got to time ", reading->path.items);
        ticks_print(&model->scale, manifest->least_until - 1, reading->problem);
        bytes_append_text(reading->problem, ": give a later --until");
    } else if (!is_cut_valid(&manifest->cut, model)) {
        refuse(reading, "is damaged: its cut makes no sense");
    }
    bytes_free(&difference);
    return all_agree(reading);
}

static void refuse_changed_program(const struct reading *reading, bytes *difference) {
    if (reading->problem->count == 0)
        bytes_printf(reading->problem,
                     "%s is from a program with other states or behaviour: %s. Resume with that program, or give the "
                     "changed atomic type a new .version and a migration",
                     reading->path.items, bytes_text(difference));
}

static bool check_opening(const struct reading *reading, struct crash_guard *guard) {
    for (size_t kind = 0; kind < reading->model.kinds.count; kind++)
        if (reading->migrations[kind])
            reading->manifest->opening.count = 0;
    bytes difference = {0};
    if (reading->world->rank == 0 &&
        !opening_is_repeated(&reading->manifest->opening, &reading->model, guard, &difference))
        refuse_changed_program(reading, &difference);
    bytes_free(&difference);
    return all_agree(reading);
}

static const wd_migration *migration_of(const struct reading *reading, const struct atomic *atomic) {
    return reading->migrations[atomic->behaviour - lp_population(reading->lp)->behaviours];
}

/* Returns the record as today's version of its atomic's type has it, or NULL. */
static const struct snapshot_record *migrate(struct reading *reading, const struct atomic *atomic,
                                             const struct snapshot_record *record) {
    const wd_migration *migration = migration_of(reading, atomic);
    if (!migration)
        return record;
    reading->migrated.count = 0;
    if (migration_apply(&reading->bench, migration, atomic, record, manifest_time(reading->manifest),
                        &reading->migrated))
        return (const struct snapshot_record *)reading->migrated.items;
    if (reading->bench.failure.count > 0 && reading->problem->count == 0)
        bytes_printf(reading->problem, "%s cannot be migrated: %s", reading->path.items,
                     bytes_text(&reading->bench.failure));
    return NULL;
}

/* Checks what the kernel takes on trust when records come from another logical process rather than from a file. */
static const struct snapshot_record *admit(void *argument, const struct snapshot_record *record) {
    struct reading *reading = argument;
    const struct atomic *atomic = population_find(lp_population(reading->lp), record->place);
    if (record->kind != SNAPSHOT_MESSAGE) {
        reading->unrestored -= hash_mix(1, record->place);
        return migrate(reading, atomic, record);
    }
    const struct message_record *message = message_record_of(record, atomic);
    /* A host's inputs come from the place after the last atomic's. */
    if (!message || message->sender > reading->model.root->atomics || message->tick < manifest_time(reading->manifest))
        return NULL;
    return migrate(reading, atomic, record);
}

static void read_chunk(const struct reading *reading, struct chunk chunk, bytes *buffer, struct hand_over *hand_over) {
    buffer->count = 0;
    if (shared_file_read(&reading->file, chunk.offset, bytes_extend(buffer, chunk.size), chunk.size) &&
        hash_bytes(buffer->items, chunk.size) != chunk.checksum)
        bytes_printf(reading->problem, "%s is damaged: the checksum of the %llu bytes from byte %llu is wrong",
                     reading->path.items, (unsigned long long)chunk.size, (unsigned long long)chunk.offset);
    for (size_t done = 0; done < chunk.size && reading->problem->count == 0;) {
        const struct snapshot_record *record = (const struct snapshot_record *)(buffer->items + done);
        if (!snapshot_record_fits(record, chunk.size - done) || record->place >= reading->model.root->atomics) {
            refuse(reading, "is damaged: a record makes no sense");
            return;
        }
        hand_over_add(hand_over, record);
        done += record->size;
    }
}

/* Each rank reads its share of the chunks, whoever wrote them, and hands the records on. */
static bool read_records(struct reading *reading) {
    const struct world *world = reading->world;
    const struct manifest *manifest = reading->manifest;
    FOR_EACH_ATOMIC(atomic, lp_population(reading->lp)) {
        reading->unrestored += hash_mix(1, atomic->place);
    }
    struct hand_over hand_over = hand_over_begin(world, reading->lp);
    hand_over.update = admit;
    hand_over.update_argument = reading;
    bytes buffer = {0};
    reading->file = shared_file_open(reading->path.items, reading->problem);
    const size_t turns = ROUND_UP(manifest->chunks.count, world->ranks) / world->ranks;
    for (size_t turn = 0; turn < turns; turn++) {
        if (world->rank * turns + turn < manifest->chunks.count)
            read_chunk(reading, manifest->chunks.items[world->rank * turns + turn], &buffer, &hand_over);
        hand_over_exchange(&hand_over);
    }
    shared_file_close(&reading->file);
    bytes_free(&buffer);
    const char *fault = hand_over_end(&hand_over);
    /* One rank's problem leaves the others short of records, which is not the cause. */
    if (!all_agree(reading))
        return false;
    refuse(reading, fault);
    if (reading->unrestored != 0)
        refuse(reading, "does not hold every atomic once");
    return all_agree(reading);
}

static bool check_trials(struct reading *reading) {
    const struct manifest *manifest = reading->manifest;
    bytes difference = {0};
    size_t done = 0;
    for (const struct trial *trial = trials_next(&manifest->trials, &done); trial && difference.count == 0;
         trial = trials_next(&manifest->trials, &done)) {
        const struct atomic *atomic = trial->place < reading->model.root->atomics
                                          ? population_find(lp_population(reading->lp), trial->place)
                                          : NULL;
        if (!atomic || migration_of(reading, atomic) ||
            trial_is_repeated(&reading->bench, trial, atomic, manifest_time(manifest)))
            continue;
        model_print_path(&reading->model, trial->place, NULL, &difference);
        bytes_printf(&difference, " goes on differently from its %s state",
                     trial->start == TRIAL_FROM_INITIAL_STATE ? "first" : "stored");
        refuse_changed_program(reading, &difference);
    }
    bytes_free(&difference);
    return all_agree(reading);
}

bool checkpoint_restore(const struct world *world, const char *folder, struct lp *lp, const char *model_path,
                        struct crash_guard *guard, struct manifest *manifest, bytes *problem) {
    struct reading reading = {world, problem, .manifest = manifest, .lp = lp, .model = *lp_population(lp)->model};
    reading.model.until = manifest->until;
    checkpoint_path(folder, &reading.path);
    reading.migrations = allocate_zeroed(reading.model.kinds.count, sizeof(const wd_migration *));
    workbench_init(&reading.bench, &reading.model, guard);
    const bool is_branch = reading.model.is_branch;
    const bool restored = check_model(&reading, model_path) && read_records(&reading) &&
                          (is_branch || (check_opening(&reading, guard) && check_trials(&reading)));
    if (is_branch)
        manifest->opening.count = manifest->files.count = 0;
    workbench_free(&reading.bench);
    bytes_free(&reading.migrated);
    bytes_free(&reading.path);
    free(reading.migrations);
    if (restored)
        lp_resume(lp, &manifest->cut,
                  world->rank == 0 ? (struct lp_counts){manifest->internal, manifest->external, manifest->confluent}
                                   : (struct lp_counts){0});
    return restored;
}
