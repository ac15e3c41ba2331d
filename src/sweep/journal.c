#include "sweep/journal.h"

#include "base/clock.h"
#include "sweep/crash_notes.h"
#include "sweep/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static const char MAGIC[16] = "warpdevs runs\r\n";

/* What a crash of the whole machine may lose. */
static const double SECONDS_BETWEEN_SYNCS = 30;

enum { USUAL_OUTCOME_SIZE = 2048 };

static bool check(struct journal *journal, bool is_done, const char *action) {
    if (!is_done && journal->job->problem.count == 0)
        job_fail(journal->job, STATUS_FAILED, "cannot %s %s: %s", action, journal->path.items, strerror(errno));
    return is_done;
}

/* NULL if no sound outcome is there. */
static const struct slip *try_read(struct journal *journal, uint64_t position) {
    bytes *buffer = &journal->buffer;
    buffer->count = 0;
    const size_t left = journal->size - position;
    if (!check(journal, read_from(journal->descriptor, position, MIN(left, USUAL_OUTCOME_SIZE), buffer), "read") ||
        buffer->count < sizeof(struct slip))
        return NULL;
    const uint64_t size = ((const struct slip *)buffer->items)->size;
    if (size > buffer->count && size <= left)
        check(journal, read_from(journal->descriptor, position + buffer->count, size - buffer->count, buffer), "read");
    return slip_at(buffer, 0);
}

/* A file that was cut short as it was begun counts as a journal. */
static bool is_journal(int descriptor) {
    bytes start = {0};
    const bool is_ours =
        read_from(descriptor, 0, sizeof MAGIC, &start) && memcmp(bytes_text(&start), MAGIC, start.count) == 0;
    bytes_free(&start);
    return is_ours;
}

static bool require_journal(struct job *job, const char *path) {
    const int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    const bool is_other = descriptor >= 0 && !is_journal(descriptor);
    if (descriptor >= 0)
        (void)close(descriptor);
    return !is_other || job_fail(job, STATUS_BAD_INPUT,
                                 "--out: %s is not a sweep's journal; move it, or choose another folder", path);
}

static void note_earlier(struct journal *journal, struct run_identity run, uint64_t position, uint64_t program) {
    if (run.program != program) {
        journal->foreign++;
        /* That run has replaced the files of any earlier one. */
        table_remove(&journal->latest, run.key);
        return;
    }
    VECTOR_PUSH(journal->earlier) = position;
    table_put(&journal->latest, run.key, position);
}

/* Cuts off whatever follows the last sound outcome, such as one that a kill has left half written. */
static bool scan(struct journal *journal, uint64_t program) {
    const off_t size = lseek(journal->descriptor, 0, SEEK_END);
    journal->size = (uint64_t)MAX(size, 0);
    uint64_t sound = journal->size < sizeof MAGIC ? 0 : sizeof MAGIC;
    for (const struct slip *outcome = NULL; sound > 0 && (outcome = try_read(journal, sound)); sound += outcome->size)
        note_earlier(journal, outcome->run, sound, program);
    if (journal->job->problem.count > 0 || !check(journal, ftruncate(journal->descriptor, (off_t)sound) == 0, "write"))
        return false;
    if (sound == 0)
        bytes_append(&journal->unwritten, MAGIC, sizeof MAGIC);
    journal->size = MAX(sound, sizeof MAGIC);
    return true;
}

static void add_crashes(struct journal *journal, const char *folder, uint64_t program) {
    bytes crashes = {0};
    crash_notes_collect(folder, journal->job->program, &crashes);
    FOR_EACH_SLIP(crash, &crashes) {
        note_earlier(journal, crash->run, journal_add(journal, crash), program);
    }
    bytes_free(&crashes);
}

static bool open_files(struct journal *journal, const char *final_path) {
    struct job *job = journal->job;
    const char *path = journal->path.items;
    if (!claims_add_output(&job->files, "--out", path, &job->problem))
        return job_fail(job, STATUS_BAD_INPUT, "%s", "");
    if (!job_open_output(job, "--out", final_path, &journal->final) || !require_journal(job, final_path) ||
        !require_journal(job, path))
        return false;
    /* Both exist only if a sweep was killed as it ended, and then the final one is whole. */
    if (!check(journal, rename(final_path, path) == 0 || errno == ENOENT, "write"))
        return false;
    journal->descriptor = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    return check(journal, journal->descriptor >= 0, "write");
}

bool journal_open(struct journal *journal, struct job *job, const char *folder, uint64_t program) {
    *journal = (struct journal){job, .descriptor = -1, .synced_at = clock_seconds()};
    bytes final_path = {0};
    bytes_printf(&final_path, "%s/sweep.journal", folder);
    bytes_printf(&journal->path, "%s/sweep.unfinished", folder);
    if (open_files(journal, final_path.items) && scan(journal, program)) {
        add_crashes(journal, folder, program);
        journal_flush(journal);
        staged_file_write(&journal->final, MAGIC, sizeof MAGIC, &job->problem);
    }
    bytes_free(&final_path);
    return job->problem.count == 0;
}

uint64_t journal_add(struct journal *journal, const struct slip *outcome) {
    const uint64_t position = journal->size;
    const size_t earlier = journal->unwritten.count;
    slip_append_without_notices(outcome, &journal->unwritten);
    journal->size += journal->unwritten.count - earlier;
    return position;
}

void journal_flush(struct journal *journal) {
    if (journal->unwritten.count == 0)
        return;
    check(journal, write_whole(journal->descriptor, journal->unwritten.items, journal->unwritten.count), "write");
    journal->unwritten.count = 0;
    if (clock_seconds() - journal->synced_at < SECONDS_BETWEEN_SYNCS)
        return;
    check(journal, fdatasync(journal->descriptor) == 0 || errno == EINVAL, "write");
    journal->synced_at = clock_seconds();
}

const struct slip *journal_read(struct journal *journal, uint64_t position) {
    journal_flush(journal);
    const struct slip *outcome = try_read(journal, position);
    if (outcome)
        return outcome;
    if (journal->job->problem.count == 0)
        job_fail(journal->job, STATUS_FAILED, "%s was changed during the sweep", journal->path.items);
    journal->buffer.count = 0;
    slip_append_failure((struct run_identity){0}, SLIP_FAILED, "", &journal->buffer);
    return slip_at(&journal->buffer, 0);
}

void journal_keep(struct journal *journal, const struct slip *outcome) {
    table_remove(&journal->latest, outcome->run.key);
    if (outcome->kind == SLIP_DONE && journal->job->problem.count == 0)
        staged_file_write(&journal->final, outcome, outcome->size, &journal->job->problem);
}

bool journal_finish(struct journal *journal) {
    for (size_t i = 0; i < journal->earlier.count && journal->latest.count > 0; i++) {
        const struct slip *outcome = journal_read(journal, journal->earlier.items[i]);
        if (journal_find(journal, outcome->run) == journal->earlier.items[i])
            journal_keep(journal, outcome);
    }
    return job_publish_output(journal->job, &journal->final, NULL) &&
           check(journal, unlink(journal->path.items) == 0, "remove");
}

void journal_close(struct journal *journal) {
    if (journal->descriptor >= 0)
        (void)close(journal->descriptor);
    staged_file_discard(&journal->final);
    staged_file_free(&journal->final);
    bytes_free(&journal->path);
    bytes_free(&journal->unwritten);
    bytes_free(&journal->buffer);
    free(journal->earlier.items);
    table_free(&journal->latest);
}
