/* Why a process that did a run has died. */
#pragma once

#include "base/bytes.h"

/* While it is armed, a crash outside the reach of a run's own guard leaves last words, and so does a call of exit. */
struct death_watch;

/* `is_copy` is for a forked process, which must not run the exit handlers of its original. */
struct death_watch *death_watch_arm(bool is_copy);
void death_watch_disarm(struct death_watch *watch);

/* Appends the first line of some last words, without the program's name. */
void last_words_quote(const char *words, const char *program, bytes *cause);
