#include "sweep/crash_notes.h"

#include "base/last_words.h"
#include "base/simulated.h"
#include "sweep/deaths.h"
#include "sweep/descriptors.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#define NOTE_PREFIX "sweep.rank-"

struct crash_note crash_note_open(const char *folder, uint32_t rank) {
    struct crash_note note = {.descriptor = -1};
    /* Under SimGrid all ranks share a process. */
    if (IS_SIMULATED)
        return note;
    bytes_printf(&note.path, "%s/" NOTE_PREFIX "%u", folder, rank);
    note.descriptor = open(note.path.items, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (note.descriptor < 0)
        return note;
    last_words_direct(note.descriptor, LAST_WORDS_ALSO);
    note.watch = death_watch_arm(false);
    return note;
}

void crash_note_begin_run(const struct crash_note *note, const struct slip *order) {
    if (note->descriptor >= 0 && empty_file(note->descriptor))
        write_whole(note->descriptor, order, order->size);
}

void crash_note_remove(struct crash_note *note) {
    if (note->descriptor >= 0) {
        death_watch_disarm(note->watch);
        last_words_direct(-1, LAST_WORDS_ALSO);
        (void)close(note->descriptor);
        (void)unlink(note->path.items);
    }
    bytes_free(&note->path);
}

static void collect_note(int folder, const char *name, const char *program, bytes *outcomes) {
    const int descriptor = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    bytes note = {0};
    const bool is_read = read_from(descriptor, 0, SIZE_MAX, &note);
    (void)close(descriptor);
    bytes_text(&note);
    const struct slip *order = slip_at(&note, 0);
    if (order && note.count > order->size) {
        bytes cause = {0};
        last_words_quote(note.items + order->size, program, &cause);
        slip_append_failure(order->run, SLIP_FATAL, bytes_text(&cause), outcomes);
        bytes_free(&cause);
    }
    if (is_read && (order || note.count == 0))
        (void)unlinkat(folder, name, 0);
    bytes_free(&note);
}

static int is_note(const struct dirent *entry) {
    return strncmp(entry->d_name, NOTE_PREFIX, strlen(NOTE_PREFIX)) == 0;
}

void crash_notes_collect(const char *folder, const char *program, bytes *outcomes) {
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, is_note, versionsort);
    const int descriptor = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    for (int i = 0; i < count; i++) {
        collect_note(descriptor, entries[i]->d_name, program, outcomes);
        free(entries[i]);
    }
    (void)close(descriptor);
    free((void *)entries);
}
