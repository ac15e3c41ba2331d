/* A run on several ranks needs MPI, so it cannot be left to a child process, and a crash that its guard cannot contain
 * ends the whole job. Each such rank therefore keeps a note in the sweep's folder: the order that it is working on, to
 * which its last words are added. The next start of the sweep records that run as failed, and goes on past it. */
#pragma once

#include "sweep/slip.h"

struct crash_note {
    bytes path;
    int descriptor; /* -1 if this rank cannot write in the folder */
    struct death_watch *watch;
};

struct crash_note crash_note_open(const char *folder, uint32_t rank);
void crash_note_begin_run(const struct crash_note *note, const struct slip *order);
void crash_note_remove(struct crash_note *note);

/* Removes the folder's notes, and appends an outcome for each that has last words. */
void crash_notes_collect(const char *folder, const char *program, bytes *outcomes);
